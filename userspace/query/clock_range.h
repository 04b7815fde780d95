/* SPDX-License-Identifier: GPL-2.0 */
/* The ends of --time, where they are times on the wall clock. */
#ifndef QUERY_CLOCK_RANGE_H
#define QUERY_CLOCK_RANGE_H

#include <stdint.h>

#include "base/error.h"

/* The two halves of an ISO 8601 time, interned. */
struct clock_time {
	const char *date; /* NULL if the recordings must tell */
	const char *time; /* NULL for an open end */
};

struct clock_range {
	struct clock_time from;
	struct clock_time until;
	/* In nanoseconds since 1970, once @end is not 0. */
	uint64_t start;
	uint64_t end;
};

/* Whether @text has the form of one: "14:05", "14:05:30.5Z" or "2027-01-01 14:05". */
bool clock_time_parse(const char *text, struct clock_time *time);

static inline bool clock_range_is_given(const struct clock_range *range)
{
	return range->from.time || range->until.time;
}

/* Finds the day on which @range meets what was recorded from @first to @last. */
bool clock_range_settle(struct clock_range *range, uint64_t first,
			uint64_t last, GError **error);

#endif
