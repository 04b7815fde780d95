/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sideband is a bounded queue for the records that describe samples:
 * mappings and kernel modules. It is separate from the rings so that samples
 * cannot crowd it out. FORK and ARGS records have a second queue, so that a fork
 * storm cannot either. The sideband also wakes the reader, from any context.
 */
#ifndef SPROF_SIDEBAND_H
#define SPROF_SIDEBAND_H

#include <linux/irq_work.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/sprof.h>
#include <linux/wait.h>

struct sprof_queue {
	spinlock_t lock; /* covers @entries and @bytes */
	struct list_head entries;
	size_t bytes;
};

struct sprof_sideband {
	wait_queue_head_t readers;
	struct irq_work waker;
	struct mem_cgroup *memcg;
	bool woken; /* and no reader has looked since */
	atomic64_t lost;
	struct sprof_queue names;
	struct sprof_queue tasks;
};

void sprof_sideband_init(struct sprof_sideband *sideband,
			 struct mem_cgroup *memcg);
void sprof_sideband_deinit(struct sprof_sideband *sideband);

/* Any context. */
void sprof_sideband_wake(struct sprof_sideband *sideband);

/* For a reader that is on the wait queue, before it looks for input. */
void sprof_sideband_rearm(struct sprof_sideband *sideband);

/* Queues a copy of @record, or counts it as lost. May sleep. */
bool sprof_sideband_add(struct sprof_sideband *sideband, const void *record);

/*
 * For the queue of tasks, in process context; neither sleeps. The first returns @size
 * zeroed bytes for a record, and the second takes them back. Both count a failure.
 */
void *sprof_sideband_new_task(struct sprof_sideband *sideband, size_t size);
bool sprof_sideband_add_task(struct sprof_sideband *sideband,
			     struct sprof_record *record);

/* Have enough records of tasks gathered to wake the reader? */
bool sprof_sideband_wants_reader(const struct sprof_sideband *sideband);

/* For one reader at a time: the oldest record or NULL, and its removal. */
const struct sprof_record *sprof_queue_peek(struct sprof_queue *queue);
void sprof_queue_pop(struct sprof_queue *queue);

#endif
