/* SPDX-License-Identifier: GPL-2.0 */
/* Which CPUs a recording samples, and how large a ring each gets. */
#ifndef RECORD_CAPTURE_CPUS_H
#define RECORD_CAPTURE_CPUS_H

#include "record/events/config.h"

struct cpu_choice {
	char *list; /* as in "0,2-5"; NULL for every CPU */
	uint8_t bitmap[UNITS_MAX_CPUS / 8]; /* only with @list */
	unsigned int online; /* how many of them are */
	char *remark; /* on isolated CPUs, for the user; or NULL */
};

/*
 * @sysfs is where that is mounted, and @nr_cpus one more than the highest possible
 * CPU. The error's code is ERANGE if -C is at fault. Clear @choice even then.
 */
bool cpus_choose(struct cpu_choice *choice, const struct record_config *config,
		 const char *sysfs, unsigned int nr_cpus, GError **error);
void cpus_clear(struct cpu_choice *choice);

/* In bytes, for each of @online CPUs. */
uint64_t cpus_ring_size(const struct record_config *config,
			unsigned int online);

#endif
