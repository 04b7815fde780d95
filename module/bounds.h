/* SPDX-License-Identifier: GPL-2.0 */
/* What bounds the module's memory and its time in an interrupt. */
#ifndef SPROF_BOUNDS_H
#define SPROF_BOUNDS_H

#include <linux/sizes.h>
#include <linux/time64.h>

#define SPROF_MAX_SESSIONS 4
#define SPROF_MAX_SOURCES 16

#define SPROF_MIN_RING_BYTES SZ_64K
#define SPROF_MAX_RING_BYTES SZ_4G

#define SPROF_MIN_PERIOD (40 * NSEC_PER_USEC)
#define SPROF_MAX_PERIOD NSEC_PER_SEC
#define SPROF_MAX_SHIFT 8

#define SPROF_MAX_DEPTH 16384
#define SPROF_MAX_KERNEL_DEPTH 256
#define SPROF_MAX_COPY_BYTES SZ_128K
#define SPROF_MAX_NAME_BYTES SZ_1K

/* The fixed part of a sample, its kernel stack, the head of its copy and its names. */
#define SPROF_MAX_SAMPLE_BASE SZ_4K
#define SPROF_MAX_RECORD_BYTES                                                \
	(SPROF_MAX_SAMPLE_BASE + SPROF_MAX_DEPTH * 8 + SPROF_MAX_COPY_BYTES + \
	 SPROF_MAX_INTERPRETED_BYTES)

/* All that a sample says of interpreted code, and the descriptions in that. */
#define SPROF_MAX_INTERPRETED_BYTES SZ_128K
#define SPROF_MAX_LAYOUTS 1024

#define SPROF_MAX_OBJECTS 16384
#define SPROF_MAX_THREADS 131072
#define SPROF_MAX_MAPPINGS 4096
#define SPROF_MAX_SIDEBAND_BYTES SZ_16M
#define SPROF_MAX_TASK_BYTES SZ_4M /* of FORK and ARGS records, besides */

#define SPROF_MAX_EXIT_REFS 1024
#define SPROF_MAX_LASTING 16
#define SPROF_MAX_SPOOL_JOBS 192 /* below the fs_work queue's max_active */
#define SPROF_MAX_USER_SPOOL_JOBS 64
#define SPROF_MAX_SPOOL_BYTES SZ_256M
#define SPROF_MAX_SPOOLED_FILE SZ_128M

#define SPROF_MAX_PROBE_SITES 1024
#define SPROF_MAX_COVER_SITES 16384

#define SPROF_MAX_ROWS (1U << 24)
#define SPROF_MAX_RULES 65535
#define SPROF_MAX_TABLE_BYTES SZ_512M

#endif
