// SPDX-License-Identifier: GPL-2.0
/*
 * When a kernel thread drops the last reference to an mm or a mount, the
 * teardown is deferred to a worker that nobody can wait for. So a reference
 * that may be the last is handed to the owning process, which tears it down as
 * it would without the profiler.
 */
#include <linux/file.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>

#include "bounds.h"
#include "compat.h"
#include "lock.h"
#include "object/exit_ref.h"
#include "object/task_work.h"
#include "tracepoint.h"

#define TIMEOUT_JIFFIES HZ

/*
 * A process that has dropped its mm reaches the exit or exec hook within this
 * time.
 */
#define ORPHAN_JIFFIES (HZ / 10)

struct sprof_exit_ref {
	struct list_head link; /* in @refs or @unused */
	pid_t tgid;
	bool awaited; /* the owner is in collect() */
	/* Handed back by the module, for the owner to drop. */
	struct mm_struct *mm;
	struct file *file;
	unsigned long returned; /* in jiffies */
};

static void drop_orphans(struct work_struct *work);

/* References can outlive a session, so this state is global. */
static struct sprof_exit_ref pool[SPROF_MAX_EXIT_REFS];
static LIST_HEAD(refs);
static LIST_HEAD(unused);
/* Protects both lists and their entries. No lock nests inside it. */
static DEFINE_RAW_SPINLOCK(lock);
static DECLARE_WAIT_QUEUE_HEAD(owners);
static DECLARE_DELAYED_WORK(orphans, drop_orphans);

struct sprof_exit_ref *sprof_exit_ref_get(pid_t tgid)
{
	struct sprof_exit_ref *ref;
	unsigned long flags;

	if (!sprof_lock_anywhere(&lock, &flags))
		return NULL;
	ref = list_first_entry_or_null(&unused, struct sprof_exit_ref, link);
	if (ref) {
		list_del(&ref->link);
		*ref = (struct sprof_exit_ref){ .tgid = tgid };
		list_add(&ref->link, &refs);
	}
	raw_spin_unlock_irqrestore(&lock, flags);
	return ref;
}

pid_t sprof_exit_ref_tgid(const struct sprof_exit_ref *ref)
{
	return ref ? READ_ONCE(ref->tgid) : 0;
}

void sprof_exit_ref_cancel(struct sprof_exit_ref *ref)
{
	if (!ref)
		return;
	raw_spin_lock_irq(&lock);
	list_move(&ref->link, &unused);
	raw_spin_unlock_irq(&lock);
	wake_up_all(&owners);
}

void sprof_exit_ref_put_mm(struct sprof_exit_ref *ref, struct mm_struct *mm)
{
	if (!ref) {
		mmput_async(mm);
		return;
	}
	if (atomic_add_unless(&mm->mm_users, -1, 1)) {
		sprof_exit_ref_cancel(ref);
		return;
	}
	raw_spin_lock_irq(&lock);
	ref->mm = mm;
	ref->returned = jiffies;
	raw_spin_unlock_irq(&lock);
	wake_up_all(&owners);
	queue_delayed_work(system_dfl_wq, &orphans, ORPHAN_JIFFIES);
}

void sprof_exit_ref_put_file(struct sprof_exit_ref *ref, struct file *file)
{
	bool awaited;

	raw_spin_lock_irq(&lock);
	awaited = ref->awaited;
	if (awaited)
		ref->file = file;
	raw_spin_unlock_irq(&lock);
	if (awaited) {
		wake_up_all(&owners);
		return;
	}
	__fput_sync(file);
	sprof_exit_ref_cancel(ref);
}

/* Returns an mm that its owner has not collected in time, or NULL. */
static struct mm_struct *next_orphan(void)
{
	struct mm_struct *mm = NULL;
	struct sprof_exit_ref *ref;
	bool more = false;

	raw_spin_lock_irq(&lock);
	list_for_each_entry(ref, &refs, link) {
		if (!ref->mm)
			continue;
		more = time_before(jiffies, ref->returned + ORPHAN_JIFFIES);
		if (more)
			continue;
		mm = ref->mm;
		list_move(&ref->link, &unused);
		break;
	}
	raw_spin_unlock_irq(&lock);
	if (more)
		queue_delayed_work(system_dfl_wq, &orphans, ORPHAN_JIFFIES);
	return mm;
}

static void drop_orphans(struct work_struct *work)
{
	struct mm_struct *mm;

	while ((mm = next_orphan()))
		mmput_async(mm);
}

/*
 * Moves one reference that was handed back to this process into @back, or
 * clears @back. Returns false if the caller should wait for one. With @give_up,
 * the process disowns those that are still in use.
 */
static bool take_back(struct sprof_exit_ref *back, bool give_up)
{
	struct sprof_exit_ref *ref;
	bool ready = true;

	*back = (struct sprof_exit_ref){};
	raw_spin_lock_irq(&lock);
	list_for_each_entry(ref, &refs, link) {
		if (ref->tgid != current->tgid)
			continue;
		if (ref->mm || ref->file) {
			*back = *ref;
			list_move(&ref->link, &unused);
			ready = true;
			break;
		}
		ref->awaited = !give_up;
		if (give_up)
			WRITE_ONCE(ref->tgid, 0);
		ready = give_up;
	}
	raw_spin_unlock_irq(&lock);
	return ready;
}

/*
 * Task work in the owner. Its fput() is task work too, so that also precedes
 * the exit.
 */
static void collect(void)
{
	long left = TIMEOUT_JIFFIES;
	struct sprof_exit_ref back;

	do {
		if (left)
			left = wait_event_idle_timeout(
				owners, take_back(&back, false), left);
		if (!left)
			take_back(&back, true);
		if (back.mm)
			mmput(back.mm);
		if (back.file)
			fput(back.file);
	} while (back.tgid);
}

/*
 * In the exit and exec tracepoints, perhaps with preemption off. Usually the
 * list is empty.
 */
static void collect_later(void)
{
	struct sprof_exit_ref *ref;
	unsigned long flags;
	bool found = false;

	if (list_empty(&refs) || current->flags & PF_KTHREAD)
		return;
	raw_spin_lock_irqsave(&lock, flags);
	list_for_each_entry(ref, &refs, link)
		found |= ref->tgid == current->tgid;
	raw_spin_unlock_irqrestore(&lock, flags);
	if (found)
		sprof_task_work_add(collect);
}

static SPROF_EXIT_HOOK(on_exit, data, task)
{
	if (!atomic_read(&task->signal->live))
		collect_later();
}

/* A tracepoint in the task, like on_exit(). Neither may sleep. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *binprm)
{
	collect_later();
}

/*
 * Attached until unload: attaching interrupts every CPU, which a session must
 * not do.
 */
static const struct sprof_hook hooks[] = { { "sched_process_exit", on_exit },
					   { "sched_process_exec", on_exec },
					   {} };

int sprof_exit_refs_init(void)
{
	unsigned int i;

	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_sched_process_exec(on_exec);

	for (i = 0; i < ARRAY_SIZE(pool); i++)
		list_add(&pool[i].link, &unused);
	return sprof_hooks_attach(hooks, NULL);
}

/* Every reference has been handed back, and no owner is in collect(). */
void sprof_exit_refs_deinit(void)
{
	struct sprof_exit_ref *ref;

	sprof_hooks_detach(hooks, NULL);
	cancel_delayed_work_sync(&orphans);
	list_for_each_entry(ref, &refs, link)
		mmput_async(ref->mm);
}
