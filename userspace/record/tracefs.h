/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's tracepoints. */
#ifndef RECORD_TRACEFS_H
#define RECORD_TRACEFS_H

#include <stdint.h>

#include "base/error.h"

/* Each "SUBSYSTEM:EVENT", sorted. */
GPtrArray *tracefs_list(GError **error);

/* The number by which perf knows it. The error suggests near names. */
bool tracefs_find(const char *subsystem, const char *event, uint64_t *id,
		  GError **error);

#endif
