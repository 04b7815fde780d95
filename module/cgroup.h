/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which cgroup a sample belongs to. A cgroup is held from its first sample until
 * the reader has its path, so that a container that ends at once has a name.
 */
#ifndef SPROF_CGROUP_H
#define SPROF_CGROUP_H

#include <linux/cgroup.h>
#include <linux/sprof.h>

#define SPROF_CGROUP_BITS 10

struct sprof_cgroups {
	u64 only; /* the ID of the subtree that is sampled, or 0 */
	u64 seen[1 << SPROF_CGROUP_BITS]; /* cache of the IDs announced or held */
	struct cgroup *held[1 << SPROF_CGROUP_BITS];
	atomic_t nr_held; /* never less than there are */

	/* Only the reader uses these. */
	struct sprof_cgroup_record record; /* its size is 0 if there is none */
	char path[PATH_MAX];
};

/* These two run in any context with preemption off. */
bool sprof_cgroup_within(struct task_struct *task, u64 id);
/* Returns the ID of @task's cgroup, and has it announced if it is new. */
u64 sprof_cgroup_announce(struct sprof_cgroups *cgroups,
			  struct task_struct *task);

static inline bool sprof_cgroup_wanted(const struct sprof_cgroups *cgroups,
				       struct task_struct *task)
{
	return !cgroups->only || sprof_cgroup_within(task, cgroups->only);
}

/* For one reader at a time: the next announcement or NULL, and its removal. */
const struct sprof_record *sprof_cgroups_peek(struct sprof_cgroups *cgroups);
void sprof_cgroups_pop(struct sprof_cgroups *cgroups);

/* The caller must have stopped all sources. */
void sprof_cgroups_deinit(struct sprof_cgroups *cgroups);

#endif
