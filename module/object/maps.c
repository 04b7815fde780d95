// SPDX-License-Identifier: GPL-2.0
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "arch/arch.h"
#include "bounds.h"
#include "compat.h"
#include "lock.h"
#include "memcg.h"
#include "object/maps.h"

#define SNAPSHOT_JIFFIES HZ
#define FRESH_JIFFIES (HZ / 20)

/* A process can hold its mmap_lock for ever, and must not delay other snapshots. */
#define LOCK_JIFFIES (HZ / 4)

/* Snapshots leave a quarter of the objects for code that samples actually hit. */
#define SNAPSHOT_OBJECTS (SPROF_MAX_OBJECTS / 4 * 3)

static struct sprof_snapshot __rcu **slot_of(struct sprof_maps *maps, u64 space)
{
	return &maps->slots[space % ARRAY_SIZE(maps->slots)];
}

struct sprof_snapshot *sprof_maps_recent(struct sprof_maps *maps,
					 struct mm_struct *mm)
{
	u64 space = sprof_arch_space(mm);
	struct sprof_snapshot *snapshot =
		rcu_dereference_sched(*slot_of(maps, space));

	if (!snapshot || snapshot->space != space ||
	    time_after(jiffies, snapshot->taken + SNAPSHOT_JIFFIES) ||
	    snapshot->exec_vm != READ_ONCE(mm->exec_vm) ||
	    snapshot->epoch != READ_ONCE(maps->objects->epoch) ||
	    READ_ONCE(snapshot->stale))
		return NULL;
	return snapshot;
}

bool sprof_snapshot_is_fresh(const struct sprof_snapshot *snapshot,
			     const struct mm_struct *mm)
{
	/* Writable code does not count in exec_vm. */
	return snapshot->total_vm == READ_ONCE(mm->total_vm) &&
	       time_before_eq(jiffies, snapshot->taken + FRESH_JIFFIES);
}

const struct sprof_code *
sprof_snapshot_find(const struct sprof_snapshot *snapshot,
		    unsigned long address)
{
	unsigned int low = 0, high = snapshot->nr;

	while (low < high) {
		unsigned int middle = (low + high) / 2;
		const struct sprof_code *code = &snapshot->code[middle];

		if (address < code->start)
			high = middle;
		else if (address >= code->end)
			low = middle + 1;
		else
			return code;
	}
	return NULL;
}

static struct sprof_maps_request *request_of(struct sprof_maps *maps, u64 id)
{
	return &maps->requests[id % SPROF_MAPS_REQUESTS];
}

u64 sprof_maps_request(struct sprof_maps *maps, struct mm_struct *mm,
		       pid_t tgid)
{
	unsigned long flags;
	u64 id;

	if (!sprof_lock_anywhere(&maps->lock, &flags))
		return 0;
	for (id = maps->served + 1; id <= maps->asked; id++)
		if (request_of(maps, id)->mm == mm)
			goto unlock;
	if (maps->asked - maps->served == SPROF_MAPS_REQUESTS) {
		id = 0;
		goto unlock;
	}
	/* This keeps the mappings of a process that is about to end. */
	mmget(mm);
	*request_of(maps, id) =
		(struct sprof_maps_request){ mm, sprof_exit_ref_get(tgid),
					     jiffies };
	maps->asked = id;
	irq_work_queue(&maps->waker);
unlock:
	raw_spin_unlock_irqrestore(&maps->lock, flags);
	return id;
}

unsigned int sprof_maps_backlog(struct sprof_maps *maps)
{
	unsigned long flags;
	unsigned int backlog;

	raw_spin_lock_irqsave(&maps->lock, flags);
	backlog = maps->asked - maps->served + maps->answering;
	raw_spin_unlock_irqrestore(&maps->lock, flags);
	return backlog;
}

/* In hard IRQ context (irq_work). */
static void wake_worker(struct irq_work *work)
{
	wake_up(&container_of(work, struct sprof_maps, waker)->work);
}

static void interrupt_worker(struct work_struct *work)
{
	send_sig(SIGKILL,
		 container_of(work, struct sprof_maps, timeout.work)->worker,
		 1);
}

/* Queues for the lock, since a trylock never wins against busy writers. */
static bool lock_in_time(struct sprof_maps *maps, struct mm_struct *mm,
			 unsigned long age)
{
	int err;

	/* By now the mappings may be nothing like the sample's. */
	if (age > SNAPSHOT_JIFFIES || kthread_should_stop())
		return false;
	if (mmap_read_trylock(mm))
		return true;
	if (age >= LOCK_JIFFIES)
		return false;
	queue_delayed_work(system_dfl_wq, &maps->timeout, LOCK_JIFFIES - age);
	err = mmap_read_lock_killable(mm);
	cancel_delayed_work_sync(&maps->timeout);
	flush_signals(current);
	return !err;
}

/* Fills the scratch array and the record's mappings; returns how many. */
static unsigned int list_code(struct sprof_maps *maps, struct mm_struct *mm,
			      pid_t tgid)
{
	VMA_ITERATOR(iterator, mm, 0);
	struct sprof_mapping *mappings = (void *)(maps->record + 1);
	struct vm_area_struct *vma;
	unsigned int nr = 0;

	for_each_vma(iterator, vma) {
		struct sprof_code_search search = { maps->objects,
						    SNAPSHOT_OBJECTS, tgid };
		struct sprof_code *code = &maps->scratch[nr];

		rcu_read_lock_sched();
		if (sprof_code_of_vma(&search, vma, code))
			mappings[nr++] = (struct sprof_mapping){
				.start = code->start,
				.end = code->end,
				.object = code->object ? code->object->id : 0,
				.offset = code->object ? code->offset : 0,
			};
		rcu_read_unlock_sched();
		if (nr == SPROF_MAX_MAPPINGS)
			break;
		cond_resched();
	}
	return nr;
}

static bool send_record(struct sprof_maps *maps, u64 id, unsigned int nr)
{
	struct sprof_maps_record *record = maps->record;

	*record = (struct sprof_maps_record){
		.head.type = SPROF_RECORD_MAPS,
		.head.fixed = sizeof(*record),
		.head.size =
			sizeof(*record) + nr * sizeof(struct sprof_mapping),
		.id = id,
		.nr_mappings = nr,
	};
	return sprof_sideband_add(maps->sideband, record);
}

/* Runs under another process's mmap_lock, so it must not allocate. */
static void fill_snapshot(struct sprof_maps *maps,
			  const struct sprof_maps_request *request,
			  struct sprof_snapshot *head)
{
	struct mm_struct *mm = request->mm;

	/* Pairs with sprof_object_forget(). */
	head->epoch = smp_load_acquire(&maps->objects->epoch);
	head->nr = list_code(maps, mm, sprof_exit_ref_tgid(request->exit_ref));
	head->space = sprof_arch_space(mm);
	head->taken = jiffies;
	head->total_vm = mm->total_vm;
	head->exec_vm = mm->exec_vm;
}

static void publish(struct sprof_maps *maps, const struct sprof_snapshot *head)
{
	struct sprof_snapshot *snapshot, *old;

	snapshot = kvmalloc(struct_size(snapshot, code, head->nr),
			    GFP_KERNEL_ACCOUNT);
	if (!snapshot)
		return;
	*snapshot = *head;
	memcpy(snapshot->code, maps->scratch,
	       head->nr * sizeof(*snapshot->code));

	/* Only the worker writes to the slots. */
	old = rcu_replace_pointer(*slot_of(maps, snapshot->space), snapshot,
				  true);
	if (old)
		kvfree_rcu(old, rcu);
}

static void set_served(struct sprof_maps *maps, u64 id, bool answering)
{
	raw_spin_lock_irq(&maps->lock);
	maps->served = id;
	maps->answering = answering;
	raw_spin_unlock_irq(&maps->lock);
}

static void serve(struct sprof_maps *maps)
{
	u64 id = maps->served + 1;
	const struct sprof_maps_request request = *request_of(maps, id);
	struct mm_struct *mm = request.mm;
	bool locked = lock_in_time(maps, mm, jiffies - request.made);
	struct sprof_snapshot head = { .id = id };

	if (locked)
		fill_snapshot(maps, &request, &head);
	/* Before the unlock, so that no sample gets this ID after a change. */
	set_served(maps, id, true);
	if (locked)
		mmap_read_unlock(mm);
	sprof_exit_ref_put_mm(request.exit_ref, mm);

	if (send_record(maps, id, head.nr) && locked)
		publish(maps, &head);
	set_served(maps, id, false);
	/* A stopped session's end of file waits for the last answer. */
	sprof_sideband_wake(maps->sideband);
}

static int work(void *data)
{
	struct sprof_maps *maps = data;
	struct mem_cgroup *old = set_active_memcg(maps->sideband->memcg);

	allow_signal(SIGKILL);
	while (!kthread_should_stop()) {
		wait_event_idle(maps->work, sprof_maps_backlog(maps) ||
						    kthread_should_stop());
		while (sprof_maps_backlog(maps)) {
			serve(maps);
			cond_resched();
		}
	}
	set_active_memcg(old);
	return 0;
}

int sprof_maps_init(struct sprof_maps *maps, struct sprof_objects *objects,
		    struct sprof_sideband *sideband)
{
	int err = -ENOMEM;

	maps->objects = objects;
	maps->sideband = sideband;
	raw_spin_lock_init(&maps->lock);
	init_waitqueue_head(&maps->work);
	init_irq_work(&maps->waker, wake_worker);
	INIT_DELAYED_WORK(&maps->timeout, interrupt_worker);

	maps->scratch = kvmalloc_array(
		SPROF_MAX_MAPPINGS, sizeof(*maps->scratch), GFP_KERNEL_ACCOUNT);
	maps->record = kvmalloc(sizeof(*maps->record) +
					SPROF_MAX_MAPPINGS *
						sizeof(struct sprof_mapping),
				GFP_KERNEL_ACCOUNT);
	if (!maps->scratch || !maps->record)
		goto free;
	maps->worker = kthread_run(work, maps, "sprof-maps");
	if (!IS_ERR(maps->worker))
		return 0;
	err = PTR_ERR(maps->worker);
free:
	kvfree(maps->record);
	kvfree(maps->scratch);
	return err;
}

/* No source is running, so nothing asks for a snapshot or reads one. */
void sprof_maps_deinit(struct sprof_maps *maps)
{
	unsigned int i;

	irq_work_sync(&maps->waker);
	kthread_stop(maps->worker);
	while (maps->served != maps->asked) {
		const struct sprof_maps_request *request =
			request_of(maps, ++maps->served);

		sprof_exit_ref_put_mm(request->exit_ref, request->mm);
	}
	for (i = 0; i < ARRAY_SIZE(maps->slots); i++)
		kvfree(rcu_dereference_protected(maps->slots[i], true));
	kvfree(maps->record);
	kvfree(maps->scratch);
}
