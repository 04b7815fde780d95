/* SPDX-License-Identifier: GPL-2.0 */
/* What can be sampled, by the names that perf has made known. */
#ifndef RECORD_EVENT_H
#define RECORD_EVENT_H

#include <linux/perf_event.h>
#include <linux/sprof.h>

#include "base/units.h"

#define EVENT_NAME_SIZE 48

struct event {
	char name[EVENT_NAME_SIZE]; /* in one spelling, with ":u" or ":k" */
	uint32_t source; /* SPROF_SOURCE_* */

	/* At most one is set; with neither, the recording's options decide. */
	uint64_t period;
	uint32_t frequency;

	/* For a counter. */
	uint32_t type;
	uint64_t config;
	uint32_t flags; /* SPROF_COUNTER_NO_* */
};

/*
 * Appends the struct event of each name in @list, such as "cycles:u,r11" or
 * "page-faults/period=10/".
 */
bool events_parse(const char *list, GArray *events, GError **error);

/* Of a name that is known to be sound. */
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

#endif
