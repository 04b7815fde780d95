/* SPDX-License-Identifier: GPL-2.0 */
/* From a probe's name to the places that the module needs. */
#ifndef RECORD_PROBE_H
#define RECORD_PROBE_H

#include "elf/kallsyms.h"
#include "record/event.h"

struct probe {
	uint64_t id; /* of a tracepoint */
	GArray *sites; /* struct sprof_site, by place; empty for a tracepoint */
	char *path; /* of the file that has them, or NULL */
	int fd; /* likewise, or -1 */
	GMappedFile *mapping; /* likewise; it is never read */
	char *caveat; /* what the user should know, in UTF-8; or NULL */
};

/*
 * Deinitialise @probe even after a failure. *@kallsyms is read if it is needed and
 * NULL, and is the caller's to destroy.
 */
bool probe_find(struct probe *probe, const struct event *event,
		struct kallsyms **kallsyms, GError **error);
void probe_deinit(struct probe *probe);

/* Fails unless the module can have probes of @event's kind. */
bool probe_check_support(const struct event *event,
			 const struct sprof_info *info, GError **error);

/* Fails with the meaning of @code, by which the module refused @probe. */
bool probe_explain(const struct probe *probe, const struct event *event,
		   const struct sprof_info *info, int code, GError **error);

#endif
