/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches to the kernel's tracepoints by name, since few are exported. */
#ifndef SPROF_TRACEPOINT_H
#define SPROF_TRACEPOINT_H

struct sprof_hook {
	const char *name; /* NULL ends a list */
	void *probe;
};

/* Attaches all or none. Each probe gets @data as its first argument. */
int sprof_hooks_attach(const struct sprof_hook *hooks, void *data);

/* Returns once no probe is running. */
void sprof_hooks_detach(const struct sprof_hook *hooks, void *data);

#endif
