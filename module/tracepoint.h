/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches to the kernel's tracepoints by name, since few are exported. */
#ifndef SPROF_TRACEPOINT_H
#define SPROF_TRACEPOINT_H

/*
 * A probe runs as its tracepoint's caller does. Later kernels hold only SRCU around
 * it, so it may be preempted, and must take for itself whatever RCU it needs.
 */
struct sprof_hook {
	const char *name; /* NULL ends a list */
	void *probe;
};

/* Attaches all or none. Each probe gets @data as its first argument. */
int sprof_hooks_attach(const struct sprof_hook *hooks, void *data);

/*
 * Returns after an RCU grace period. That ends a probe that has preemption off, but
 * another may still be about to start, so it must find its data under RCU.
 *
 * The kernel's own wait for probes is SRCU's, which ends in a worker on the boot CPU.
 * That never runs while a real-time thread holds the CPU, so it is left for the
 * module's exit.
 */
void sprof_hooks_detach(const struct sprof_hook *hooks, void *data);

#endif
