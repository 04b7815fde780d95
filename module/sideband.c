// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "bounds.h"
#include "memcg.h"
#include "sideband.h"

struct sideband_entry {
	struct list_head link;
	u64 record[];
};

/* In hard IRQ context (irq_work). */
static void wake_readers(struct irq_work *work)
{
	wake_up_all(&container_of(work, struct sprof_sideband, waker)->readers);
}

static void init_queue(struct sprof_queue *queue)
{
	spin_lock_init(&queue->lock);
	INIT_LIST_HEAD(&queue->entries);
}

static void empty_queue(struct sprof_queue *queue)
{
	while (sprof_queue_peek(queue))
		sprof_queue_pop(queue);
}

void sprof_sideband_init(struct sprof_sideband *sideband,
			 struct mem_cgroup *memcg)
{
	sideband->memcg = memcg;
	init_waitqueue_head(&sideband->readers);
	init_irq_work(&sideband->waker, wake_readers);
	init_queue(&sideband->names);
	init_queue(&sideband->tasks);
}

void sprof_sideband_deinit(struct sprof_sideband *sideband)
{
	irq_work_sync(&sideband->waker);
	empty_queue(&sideband->names);
	empty_queue(&sideband->tasks);
}

/*
 * Wakes once per rearm, or a probe in the irq_work path would requeue it for
 * ever.
 */
void sprof_sideband_wake(struct sprof_sideband *sideband)
{
	/* Its barrier pairs with sprof_sideband_rearm(). */
	if (wq_has_sleeper(&sideband->readers) && !xchg(&sideband->woken, true))
		irq_work_queue(&sideband->waker);
}

void sprof_sideband_rearm(struct sprof_sideband *sideband)
{
	/* Pairs with sprof_sideband_wake(): it wakes us, or we see its input. */
	smp_store_mb(sideband->woken, false);
}

static size_t size_of(const struct sideband_entry *entry)
{
	return ((const struct sprof_record *)entry->record)->size;
}

static bool enqueue(struct sprof_queue *queue, struct sideband_entry *entry,
		    size_t limit)
{
	size_t size = size_of(entry);
	bool fits;

	spin_lock(&queue->lock);
	fits = queue->bytes + size <= limit;
	if (fits) {
		WRITE_ONCE(queue->bytes, queue->bytes + size);
		list_add_tail(&entry->link, &queue->entries);
	}
	spin_unlock(&queue->lock);
	return fits;
}

bool sprof_sideband_add(struct sprof_sideband *sideband, const void *record)
{
	size_t size = ((const struct sprof_record *)record)->size;
	struct mem_cgroup *old = set_active_memcg(sideband->memcg);
	struct sideband_entry *entry =
		kvmalloc(sizeof(*entry) + size, GFP_KERNEL_ACCOUNT);

	set_active_memcg(old);
	if (entry) {
		memcpy(entry->record, record, size);
		if (enqueue(&sideband->names, entry,
			    SPROF_MAX_SIDEBAND_BYTES)) {
			wake_up_all(&sideband->readers);
			return true;
		}
		kvfree(entry);
	}
	atomic64_inc(&sideband->lost);
	return false;
}

void *sprof_sideband_new_task(struct sprof_sideband *sideband, size_t size)
{
	struct mem_cgroup *old = set_active_memcg(sideband->memcg);
	struct sideband_entry *entry =
		kzalloc(sizeof(*entry) + size,
			GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN);

	set_active_memcg(old);
	if (entry)
		return entry->record;
	atomic64_inc(&sideband->lost);
	return NULL;
}

bool sprof_sideband_add_task(struct sprof_sideband *sideband,
			     struct sprof_record *record)
{
	struct sideband_entry *entry =
		(void *)record - offsetof(struct sideband_entry, record);

	if (!enqueue(&sideband->tasks, entry, SPROF_MAX_TASK_BYTES)) {
		kfree(entry);
		atomic64_inc(&sideband->lost);
		return false;
	}
	if (sprof_sideband_wants_reader(sideband))
		sprof_sideband_wake(sideband);
	return true;
}

bool sprof_sideband_wants_reader(const struct sprof_sideband *sideband)
{
	return READ_ONCE(sideband->tasks.bytes) > SPROF_MAX_TASK_BYTES / 8;
}

const struct sprof_record *sprof_queue_peek(struct sprof_queue *queue)
{
	struct sideband_entry *entry;

	spin_lock(&queue->lock);
	entry = list_first_entry_or_null(&queue->entries, struct sideband_entry,
					 link);
	spin_unlock(&queue->lock);
	return entry ? (struct sprof_record *)entry->record : NULL;
}

void sprof_queue_pop(struct sprof_queue *queue)
{
	struct sideband_entry *entry;

	spin_lock(&queue->lock);
	entry = list_first_entry(&queue->entries, struct sideband_entry, link);
	list_del(&entry->link);
	WRITE_ONCE(queue->bytes, queue->bytes - size_of(entry));
	spin_unlock(&queue->lock);
	kvfree(entry);
}
