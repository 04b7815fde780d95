/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Snapshots of processes' executable mappings, taken by a kernel thread on
 * request. A walk uses one when it cannot lock the real mappings, and the
 * reader gets each as a record, to finish walks from stack copies.
 */
#ifndef SPROF_OBJECT_MAPS_H
#define SPROF_OBJECT_MAPS_H

#include <linux/mm_types.h>

#include "object/code.h"

#define SPROF_MAPS_SLOTS 256
#define SPROF_MAPS_REQUESTS 256

struct sprof_snapshot {
	u64 id;
	u64 space;
	u64 epoch; /* its objects are valid until sprof_objects.epoch changes */
	unsigned long taken; /* in jiffies */
	unsigned long exec_vm;
	unsigned long total_vm;
	bool stale; /* a walk has seen different mappings */
	unsigned int nr;
	struct rcu_head rcu;
	struct sprof_code code[];
};

struct sprof_maps_request {
	struct mm_struct *mm; /* holds a user */
	struct sprof_exit_ref *exit_ref; /* for @mm; may be NULL */
	unsigned long made; /* in jiffies */
};

struct sprof_maps {
	struct sprof_objects *objects;
	struct sprof_sideband *sideband;
	struct sprof_snapshot __rcu *slots[SPROF_MAPS_SLOTS];

	/* Protects the requests. Only exit_ref's lock nests inside it. */
	raw_spinlock_t lock;
	u64 asked; /* the last ID given out */
	u64 served;
	bool answering; /* the last one served has no record yet */
	struct sprof_maps_request requests[SPROF_MAPS_REQUESTS];

	struct task_struct *worker;
	wait_queue_head_t work;
	struct irq_work waker;
	struct delayed_work timeout;
	struct sprof_code *scratch;
	struct sprof_maps_record *record;
};

int sprof_maps_init(struct sprof_maps *maps, struct sprof_objects *objects,
		    struct sprof_sideband *sideband);
void sprof_maps_deinit(struct sprof_maps *maps);

/* How many requests are still to be answered. */
unsigned int sprof_maps_backlog(struct sprof_maps *maps);

/* The rest run in any context with preemption off. */

/* The snapshot of @mm, or NULL if it has none or that is known to be stale. */
struct sprof_snapshot *sprof_maps_recent(struct sprof_maps *maps,
					 struct mm_struct *mm);
/* A stricter test, for frames that a walk has not reached and cannot check. */
bool sprof_snapshot_is_fresh(const struct sprof_snapshot *snapshot,
			     const struct mm_struct *mm);
const struct sprof_code *
sprof_snapshot_find(const struct sprof_snapshot *snapshot,
		    unsigned long address);

/* Queues a snapshot of @mm. Returns its future ID, or 0 if it cannot be queued. */
u64 sprof_maps_request(struct sprof_maps *maps, struct mm_struct *mm,
		       pid_t tgid);

#endif
