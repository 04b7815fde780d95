/* SPDX-License-Identifier: GPL-2.0 */
/* A perf.data's events and machine in a profile's terms, and what has no place there. */
#ifndef RECORD_IMPORT_DESCRIBE_H
#define RECORD_IMPORT_DESCRIBE_H

#include "record/capture/capture.h"
#include "record/import/origin.h"

/* Whether the event's samples are imported. The others only bring mappings and the like. */
bool import_takes_event(const struct perf_event_attr *attr);
bool import_is_clock(const struct perf_event_attr *attr);

/* Lists the events in @capture. Each is the source of the same number as in the file. */
void import_list_events(const struct survey *survey, struct capture *capture);

json_t *import_describe(const struct survey *survey,
			const struct origin *origin,
			const struct capture *capture);

/* Warns of damage, and of the records and fields that are not used. */
void import_warn_of_contents(const struct survey *survey,
			     struct capture *capture);

#endif
