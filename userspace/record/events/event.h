/* SPDX-License-Identifier: GPL-2.0 */
/* What can be sampled, by the names that perf has made known. */
#ifndef RECORD_EVENTS_EVENT_H
#define RECORD_EVENTS_EVENT_H

#include <linux/perf_event.h>
#include <linux/sprof.h>

#include "base/units.h"

/* Its strings are interned, and never freed. */
struct event {
	const char *name; /* in one spelling, with ":u" or ":k" */
	uint32_t source; /* SPROF_SOURCE_* */

	/* At most one is set; with neither, the recording's options decide. */
	uint64_t period;
	uint32_t frequency;

	/* For a counter. */
	uint32_t type;
	uint64_t config;
	uint32_t flags; /* SPROF_COUNTER_NO_* */

	/* For a probe. */
	const char *scope; /* its binary, subsystem or module; or NULL */
	const char *target; /* its function, tracepoint or PROVIDER:NAME */
	bool sdt;

	/* Set once it is being recorded. */
	const char *source_name; /* as the file says it */
	const char *file; /* the probed binary, or NULL */
	const char
		*counters; /* the names of those that measure stalls, or NULL */
};

/*
 * Appends the struct event of each name in @list, such as "cycles:u,r11" or
 * "kprobe:vfs_read/period=10/". Whether a probe exists is found out later.
 */
bool events_parse(const char *list, GArray *events, GError **error);

/* @name must be valid. */
struct event event_named(const char *name);

/* Every event that has a name, whether or not this machine has it. */
GArray *events_all(void);

/* The first one called @name, or NULL. */
struct event *events_find(const GArray *events, const char *name);

static inline bool event_is_software(const struct event *event)
{
	return event->source == SPROF_SOURCE_COUNTER &&
	       event->type == PERF_TYPE_SOFTWARE;
}

static inline bool source_is_probe(uint32_t source)
{
	return source == SPROF_SOURCE_TRACEPOINT ||
	       source == SPROF_SOURCE_KPROBE || source == SPROF_SOURCE_UPROBE;
}

/* Does it count occurrences, and not time? */
static inline bool event_counts(const struct event *event)
{
	return event->source == SPROF_SOURCE_COUNTER ||
	       source_is_probe(event->source);
}

#endif
