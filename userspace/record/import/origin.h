/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where and when a perf.data was recorded, compared with here and now. Without build IDs,
 * which "perf record -z" leaves out, that is the only evidence of which code ran.
 */
#ifndef RECORD_IMPORT_ORIGIN_H
#define RECORD_IMPORT_ORIGIN_H

#include "record/import/survey.h"

struct origin {
	bool same_host; /* by name */
	bool same_arch; /* or the file does not say */
	bool same_boot;
	/* The date at which the records' clock read 0, erring early; 0 if unknown. */
	int64_t epoch;
	/* Likewise, but by the file's last write: late, and by far for a copy. */
	int64_t latest_epoch;
};

struct origin origin_find(const struct survey *survey);

#endif
