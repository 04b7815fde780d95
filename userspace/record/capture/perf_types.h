/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's perf events and rings, for the files that open them. */
#ifndef RECORD_CAPTURE_PERF_TYPES_H
#define RECORD_CAPTURE_PERF_TYPES_H

#include "record/capture/capture.h"
#include "record/perf/access.h"
#include "record/perf/rings.h"

#define PERF_MAX_SOURCES 8

/* In the order that records of one instant must come in. */
enum feed_kind {
	FEED_TASKS, /* mappings, names, births and ends */
	FEED_SAMPLES,
	FEED_STACKS, /* a sample of each thread that leaves the CPU */
	FEED_SWITCHES,
};

/* One event, on every CPU and thread. */
struct feed {
	struct perf_stream stream; /* first, so that a ring leads here */
	enum feed_kind kind;
	GArray *fds; /* struct feed_fd */
};

struct feed_fd {
	int fd;
	uint32_t ring;
};

struct perf_events {
	struct perf_access access;
	const struct record_config
		*config; /* NULL while sources are only tried */
	uint64_t budget; /* for all rings */
	struct feed feeds[PERF_MAX_SOURCES + FEED_SWITCHES];
	unsigned int nr_feeds;
	uint8_t nr_sources;
	struct ring *rings;
	size_t nr_rings;
	uint8_t online[UNITS_MAX_CPUS / 8];

	uint64_t timer_period; /* of the first timer; or 0 */
	uint8_t timer_source;
	uint64_t wait_period; /* or 0 */
	uint8_t wait_source;

	bool from_exec; /* the kernel enables them when the command starts */
	bool may_repeat; /* a thread may have an event twice */
	uint64_t threads_missed;
};

#endif
