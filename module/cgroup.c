// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>

#include "cgroup.h"

#define MAX_PROBES 32

static_assert(offsetof(struct sprof_cgroups, path) ==
	      offsetofend(struct sprof_cgroups, record));

bool sprof_cgroup_within(struct task_struct *task, u64 id)
{
	struct cgroup *cgroup = task_dfl_cgroup(task);

	while (cgroup && cgroup_id(cgroup) != id)
		cgroup = cgroup_parent(cgroup);
	return cgroup;
}

/*
 * The reader drops the reference, since that can take locks. So a slot is first
 * reserved, and gets the cgroup only once it is held.
 */
#define RESERVED ((struct cgroup *)1)

static struct cgroup **reserve(struct sprof_cgroups *cgroups,
			       struct cgroup *cgroup, unsigned int home)
{
	unsigned int i;

	for (i = 0; i < MAX_PROBES; i++) {
		struct cgroup **slot =
			&cgroups->held[(home + i) % ARRAY_SIZE(cgroups->held)];
		struct cgroup *old = cmpxchg(slot, NULL, RESERVED);

		if (!old)
			return slot;
		if (old == cgroup)
			break;
	}
	return NULL;
}

/* Any context. If no slot is free, a later sample tries again. */
static noinline void queue_cgroup(struct sprof_cgroups *cgroups,
				  struct cgroup *cgroup, unsigned int home)
{
	struct cgroup **slot = reserve(cgroups, cgroup, home);

	if (!slot)
		return;
	if (!cgroup_tryget(cgroup)) {
		WRITE_ONCE(*slot, NULL);
		return;
	}
	atomic_inc(&cgroups->nr_held);
	/* Pairs with take_held(). */
	smp_store_release(slot, cgroup);
	/*
	 * Pairs with sprof_cgroup_announce(): the path is queued before any
	 * sample.
	 */
	smp_store_release(&cgroups->seen[home], cgroup_id(cgroup));
}

u64 sprof_cgroup_announce(struct sprof_cgroups *cgroups,
			  struct task_struct *task)
{
	struct cgroup *cgroup = task_dfl_cgroup(task);
	u64 id = cgroup_id(cgroup);
	unsigned int home = hash_64(id, SPROF_CGROUP_BITS);

	/* Pairs with queue_cgroup(). */
	if (unlikely(smp_load_acquire(&cgroups->seen[home]) != id))
		queue_cgroup(cgroups, cgroup, home);
	return id;
}

static struct cgroup *take_held(struct sprof_cgroups *cgroups)
{
	unsigned int i;

	if (!atomic_read(&cgroups->nr_held))
		return NULL;
	for (i = 0; i < ARRAY_SIZE(cgroups->held); i++) {
		/* Pairs with queue_cgroup(). */
		struct cgroup *cgroup = smp_load_acquire(&cgroups->held[i]);

		if (!cgroup || cgroup == RESERVED)
			continue;
		WRITE_ONCE(cgroups->held[i], NULL);
		atomic_dec(&cgroups->nr_held);
		return cgroup;
	}
	return NULL;
}

const struct sprof_record *sprof_cgroups_peek(struct sprof_cgroups *cgroups)
{
	struct sprof_cgroup_record *record = &cgroups->record;
	struct cgroup *cgroup;

	if (record->head.size)
		return &record->head;
	cgroup = take_held(cgroups);
	if (!cgroup)
		return NULL;
	/* A path that is too long is cut, and still ends in a NUL. */
	memset(cgroups->path, 0, sizeof(cgroups->path));
	cgroup_path(cgroup, cgroups->path, sizeof(cgroups->path));
	*record = (struct sprof_cgroup_record){
		.head.type = SPROF_RECORD_CGROUP,
		.head.fixed = sizeof(*record),
		.head.size =
			sizeof(*record) + ALIGN(strlen(cgroups->path) + 1, 8),
		.id = cgroup_id(cgroup),
	};
	cgroup_put(cgroup);
	return &record->head;
}

void sprof_cgroups_pop(struct sprof_cgroups *cgroups)
{
	cgroups->record.head.size = 0;
}

void sprof_cgroups_deinit(struct sprof_cgroups *cgroups)
{
	struct cgroup *cgroup;

	while ((cgroup = take_held(cgroups)))
		cgroup_put(cgroup);
}
