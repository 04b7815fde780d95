/* SPDX-License-Identifier: GPL-2.0 */
/* From a probe's name to the places that the module needs. */
#ifndef RECORD_EVENTS_PROBE_H
#define RECORD_EVENTS_PROBE_H

#include <jansson.h>

#include "elf/kallsyms.h"
#include "record/events/event.h"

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

/* binary.c. The program or library that a user means by a name. */

/*
 * @name is a path, if it has a slash. Otherwise it is a command in PATH, a library
 * such as "libc.so.6" or "libc", or last a file here. Returns the real path, which
 * the caller frees. Errors are printable.
 */
char *binary_find(const char *name, GError **error);

/* A descriptor for reading, or -1. The error leaves the file unnamed. */
int binary_open(const char *path, GError **error);

/* sites.c. What can be probed in a program or library. A confined process reads it. */

/*
 * Looks an "sdt:" or "uprobe:" event up in @fd, which was opened as @path. The result has
 * "sites", each with offset, semaphore (an offset too, or 0) and arguments, and perhaps a
 * "caveat". For an SDT event with an empty target, it is instead a sorted list of all the
 * file's probes, each with provider, name and sites. The result is no more trustworthy
 * than the file. The error is printable, and does not name the file.
 */
json_t *sites_find(int fd, const char *path, const struct event *event,
		   GError **error);

/* symbol_match.c. Picks the functions of one name from a list, and notes near misses. */

struct symbol_match {
	const char *wanted;
	GPtrArray *others;
	GPtrArray *clones; /* such as "wanted.isra.0" */
};

void symbol_match_init(struct symbol_match *symbols, const char *wanted);
void symbol_match_deinit(struct symbol_match *symbols);

/* Whether @name is the wanted one. It must stay valid as long as @symbols. */
bool symbol_match_offer(struct symbol_match *symbols, const char *name);

/* When nothing matched: "; did you mean ...?" or similar, or "". The caller frees it. */
char *symbol_match_advice(const struct symbol_match *symbols);

/*
 * When @count functions matched: why the hits may differ from the calls of one function,
 * or NULL. The caller frees it.
 */
char *symbol_match_caveat(const struct symbol_match *symbols,
			  unsigned int count);

/* tracefs.c. The kernel's tracepoints. */

/* Each "SUBSYSTEM:EVENT", sorted. */
GPtrArray *tracefs_list(GError **error);

/* The number by which perf knows it. The error suggests near names. */
bool tracefs_find(const char *subsystem, const char *event, uint64_t *id,
		  GError **error);

#endif
