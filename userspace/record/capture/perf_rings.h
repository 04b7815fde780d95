/* SPDX-License-Identifier: GPL-2.0 */
/* Which rings the feeds get, and how the locked memory is divided among them. */
#ifndef RECORD_CAPTURE_PERF_RINGS_H
#define RECORD_CAPTURE_PERF_RINGS_H

#include "record/capture/perf_types.h"

/* Also sets the size of each feed's stack copies, so call it before opening events. */
bool perf_rings_open(struct perf_events *events, struct capture *capture,
		     GError **error);
void perf_rings_close(struct perf_events *events);

#endif
