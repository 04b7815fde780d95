/* SPDX-License-Identifier: GPL-2.0 */
/* The back end on perf_event_open(), for machines without the module. */
#ifndef RECORD_CAPTURE_PERF_H
#define RECORD_CAPTURE_PERF_H

#include "record/capture/capture.h"

extern const struct capture_ops capture_perf;

#endif
