/* SPDX-License-Identifier: GPL-2.0 */
/* Quantities as people type and read them. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdint.h>

#include "base/error.h"

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL
#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define GIB (1ULL << 30)

#define UNITS_MAX_CPUS 8192

/* The kernel keeps this many bytes of a task's name. */
#define COMM_LENGTH 15

/* Samples that a buffer of this size loses, a larger one would lose too. */
#define AMPLE_BUFFER (256 * MIB)

#define CGROUP_ROOT "/sys/fs/cgroup"

/* "64M", "1.5GiB", "512kb": all powers of 1024. A bare number is MiB. */
bool units_parse_size(const char *text, uint64_t *bytes, GError **error);

/* "500ms", "1.5s", "2m", "1h30m". A bare number is seconds. */
bool units_parse_time(const char *text, uint64_t *ns, GError **error);

/* "0,2-5", into a zeroed bitmap: CPU n is bit n % 8 of byte n / 8. */
bool units_parse_cpus(const char *text, uint8_t bitmap[UNITS_MAX_CPUS / 8],
		      GError **error);

static inline bool units_has_cpu(const uint8_t *bitmap, unsigned int cpu)
{
	return cpu < UNITS_MAX_CPUS && bitmap[cpu / 8] >> cpu % 8 & 1;
}

/* "5" or "2.5%"; NAN for anything else. */
double units_percentage(const char *text);

/* "1.5 MiB"; the caller frees it. */
char *units_format_size(uint64_t bytes);

#endif
