/* SPDX-License-Identifier: GPL-2.0 */
/* The perf events of a recording: which there are, and what they are open on. */
#ifndef RECORD_CAPTURE_PERF_EVENTS_H
#define RECORD_CAPTURE_PERF_EVENTS_H

#include "record/capture/perf_types.h"

/* One more than the highest possible CPU. */
unsigned int perf_events_count_cpus(void);

/* The first of that kind, or NULL. */
struct feed *perf_events_feed(struct perf_events *events, enum feed_kind kind);

/* Refuses, by name, what @events->config asks for and perf events cannot give. */
bool perf_events_check(const struct perf_events *events, GError **error);

/* As capture_ops.add_source. */
int perf_events_add(struct perf_events *events,
		    const struct sprof_source *source);

/* Opens them all, with rings that stay empty for now. Close them even after a failure. */
bool perf_events_open(struct perf_events *events, struct capture *capture,
		      GError **error);
void perf_events_close(struct perf_events *events);

/* The PIDs that are sampled from the start. Any other is looked up by its first record. */
GArray *perf_events_processes(const struct perf_events *events);

/* Records of this kind flow from now on, unless a command's exec starts them. */
void perf_events_begin(struct perf_events *events, enum feed_kind kind);
void feed_enable(const struct feed *feed, bool enable);

/* Whether any thread still has the events. */
bool perf_events_are_alive(struct perf_events *events);

/* Whether a CPU has come online that has no events. */
bool perf_events_miss_a_cpu(const struct perf_events *events);

#endif
