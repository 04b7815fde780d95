/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CALLS_CHECK_H
#define CALLS_CHECK_H

#include "calls/snapshot.h"

/* @backed is the memory that its file really has. */
bool check_header(const struct cprof_header *header, uint64_t backed);

/* Every reference between records, functions and objects. */
bool check_snapshot(const struct snapshot *snapshot);

/* Whether the record is a path, and so has calls and time. */
static inline bool is_path(const struct cprof_record *record)
{
	return record->kind == CPROF_CALL || record->kind == CPROF_OVERFLOW ||
	       record->kind == CPROF_UNCERTAIN;
}

#endif
