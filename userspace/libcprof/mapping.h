/* SPDX-License-Identifier: GPL-2.0 */
/* Which file is mapped where. Callers hold the process's lock. */
#ifndef LIBCPROF_MAPPING_H
#define LIBCPROF_MAPPING_H

#include <limits.h>

#include "libcprof/system.h"

struct mapping {
	uint64_t device;
	uint64_t inode;
	char path[PATH_MAX];
};

bool cprof_mapping_at(uintptr_t address, struct mapping *mapping);

/* Opens @path if that is the very file of @mapping; else returns -1. */
int cprof_mapping_open(const struct mapping *mapping, const char *path);

#endif
