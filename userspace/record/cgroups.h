/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups: from the user's path to the module's ID, and from IDs to paths. */
#ifndef RECORD_CGROUPS_H
#define RECORD_CGROUPS_H

#include <linux/sprof.h>

#include "base/units.h"

/* @path is a cgroup's folder, or as /proc/PID/cgroup spells it. */
bool cgroup_find(const char *path, uint64_t *id, GError **error);

struct cgroups {
	GHashTable *entries; /* by ID */
	GQueue order; /* of their last announcements */
	size_t bytes;
};

void cgroups_init(struct cgroups *cgroups);
void cgroups_deinit(struct cgroups *cgroups);

void cgroups_add(struct cgroups *cgroups,
		 const struct sprof_cgroup_record *record);
/* NULL if it has not been announced. */
const char *cgroups_path(const struct cgroups *cgroups, uint64_t id);

#endif
