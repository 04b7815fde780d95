/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of perf's records, in any layout. The bytes are not trusted. */
#ifndef RECORD_PERF_PARSE_H
#define RECORD_PERF_PARSE_H

#include <linux/perf_event.h>

#include "base/cursor.h"

/* PERF_FORMAT_LOST, which is newer than the oldest headers that this builds with. */
#define PERF_READ_LOST (1U << 4)

/* What the layout does not have is zero. The cursors point into the record. */
struct perf_fields {
	uint64_t time;
	uint64_t id;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu;

	/* Of any record but a sample: what lies between its header and the above. */
	struct cursor body;

	/* Of a sample. */
	uint64_t ip;
	uint64_t period;
	uint64_t cgroup;
	struct cursor chain;
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_* */
	struct cursor regs;
	struct cursor stack; /* only the bytes that are valid */
};

/*
 * For a record of the kernel's, whose @record->size bytes must be readable. It need not be
 * aligned. False if it is malformed.
 */
bool perf_parse(const struct perf_event_attr *attr, const void *record,
		struct perf_fields *fields);

static inline struct perf_event_header perf_header(const void *record)
{
	struct perf_event_header header;

	memcpy(&header, record, sizeof(header));
	return header;
}

#endif
