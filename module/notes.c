// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "bounds.h"
#include "charge.h"
#include "notes.h"

struct note {
	struct list_head link;
	u64 record[];
};

static void wake_readers(struct irq_work *work)
{
	wake_up_all(&container_of(work, struct sprof_notes, waker)->readers);
}

void sprof_notes_init(struct sprof_notes *notes, struct mem_cgroup *memcg)
{
	notes->memcg = memcg;
	init_waitqueue_head(&notes->readers);
	init_irq_work(&notes->waker, wake_readers);
	spin_lock_init(&notes->lock);
	INIT_LIST_HEAD(&notes->queue);
}

void sprof_notes_deinit(struct sprof_notes *notes)
{
	irq_work_sync(&notes->waker);
	while (sprof_notes_peek(notes))
		sprof_notes_pop(notes);
}

/* Only once, or a probe in the waker's interrupt would keep that coming. */
void sprof_notes_wake(struct sprof_notes *notes)
{
	/* Its barrier pairs with sprof_notes_rearm(). */
	if (wq_has_sleeper(&notes->readers) && !xchg(&notes->woken, true))
		irq_work_queue(&notes->waker);
}

void sprof_notes_rearm(struct sprof_notes *notes)
{
	/* Pairs with sprof_notes_wake(): it wakes us, or we see its input. */
	smp_store_mb(notes->woken, false);
}

static bool enqueue(struct sprof_notes *notes, struct note *note, size_t size)
{
	bool fits;

	spin_lock(&notes->lock);
	fits = notes->bytes + size <= SPROF_MAX_NOTE_BYTES;
	if (fits) {
		notes->bytes += size;
		list_add_tail(&note->link, &notes->queue);
	}
	spin_unlock(&notes->lock);
	return fits;
}

bool sprof_notes_add(struct sprof_notes *notes, const void *record)
{
	size_t size = ((const struct sprof_record *)record)->size;
	struct mem_cgroup *old = set_active_memcg(notes->memcg);
	struct note *note = kvmalloc(sizeof(*note) + size, GFP_KERNEL_ACCOUNT);

	set_active_memcg(old);
	if (note) {
		memcpy(note->record, record, size);
		if (enqueue(notes, note, size)) {
			wake_up_all(&notes->readers);
			return true;
		}
		kvfree(note);
	}
	atomic64_inc(&notes->lost);
	return false;
}

const struct sprof_record *sprof_notes_peek(struct sprof_notes *notes)
{
	struct note *note;

	spin_lock(&notes->lock);
	note = list_first_entry_or_null(&notes->queue, struct note, link);
	spin_unlock(&notes->lock);
	return note ? (struct sprof_record *)note->record : NULL;
}

void sprof_notes_pop(struct sprof_notes *notes)
{
	struct note *note;

	spin_lock(&notes->lock);
	note = list_first_entry(&notes->queue, struct note, link);
	list_del(&note->link);
	notes->bytes -= ((struct sprof_record *)note->record)->size;
	spin_unlock(&notes->lock);
	kvfree(note);
}
