/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The reader's side channel: a way to wake it from anywhere, and a bounded
 * queue for the records that name things, which samples cannot crowd out.
 */
#ifndef SPROF_NOTES_H
#define SPROF_NOTES_H

#include <linux/irq_work.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/sprof.h>
#include <linux/wait.h>

struct sprof_notes {
	wait_queue_head_t readers;
	struct irq_work waker;
	struct mem_cgroup *memcg;
	bool woken; /* and no reader has looked since */
	atomic64_t lost;
	spinlock_t lock; /* covers @queue and @bytes */
	struct list_head queue;
	size_t bytes;
};

void sprof_notes_init(struct sprof_notes *notes, struct mem_cgroup *memcg);
void sprof_notes_deinit(struct sprof_notes *notes);

/* Any context. */
void sprof_notes_wake(struct sprof_notes *notes);

/* For a reader that is on the wait queue, before it looks for input. */
void sprof_notes_rearm(struct sprof_notes *notes);

/* Queues a copy of @record, or counts it as lost. May sleep. */
bool sprof_notes_add(struct sprof_notes *notes, const void *record);

/* For one reader at a time: the oldest record or NULL, and its removal. */
const struct sprof_record *sprof_notes_peek(struct sprof_notes *notes);
void sprof_notes_pop(struct sprof_notes *notes);

#endif
