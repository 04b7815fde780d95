/* SPDX-License-Identifier: GPL-2.0 */
/* What a recording through perf events lacks, in words, each with its remedy. */
#ifndef RECORD_CAPTURE_PERF_WARNINGS_H
#define RECORD_CAPTURE_PERF_WARNINGS_H

#include "record/capture/perf_events.h"
#include "record/perf/observer.h"

enum perf_warning {
	PERF_WARN_OTHER_USERS,
	PERF_WARN_MAPPINGS_LOST,
	PERF_WARN_SWITCHES_LOST,
	PERF_WARN_MANY_WAITS,
	PERF_WARN_NEW_CPU,
	PERF_WARN_NO_PTRACE,
	PERF_WARN_STOLEN_TIME,
};

/* These give each warning only once. */
void perf_warn(struct capture *capture, enum perf_warning warning);
void perf_warn_of_observer(struct capture *capture,
			   const struct observer *observer);

/* At the start: also sets @capture->lacks. */
void perf_warn_of_limits(struct capture *capture,
			 const struct perf_events *events);
/* At the end. */
void perf_warn_of_unsampled(struct capture *capture, struct decoder *decoder,
			    uint64_t timer_period);

#endif
