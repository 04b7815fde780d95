// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel thread that drops the last reference to an address space or a mount leaves
 * the rest to a later worker, for which nobody can wait. So a reference that may be the
 * last goes back to the lender, which then frees what it would have freed unprofiled.
 */
#include <linux/file.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <trace/events/sched.h>

#include "bounds.h"
#include "compat.h"
#include "loan.h"
#include "lock.h"
#include "taskwork.h"
#include "tracepoint.h"

#define PATIENCE HZ

/* A lender that has let its address space go reaches a hook well within this. */
#define ORPHAN_JIFFIES (HZ / 10)

struct sprof_loan {
	struct list_head link; /* in @loans or @unused */
	pid_t lender;
	bool awaited; /* the lender is in collect() */
	/* What has come back, for the lender to drop. */
	struct mm_struct *mm;
	struct file *file;
	unsigned long returned; /* in jiffies */
};

static void drop_orphans(struct work_struct *work);

/* Loans can outlast a session, so they are the module's. */
static struct sprof_loan pool[SPROF_MAX_LOANS];
static LIST_HEAD(loans);
static LIST_HEAD(unused);
/* Covers the lists and the loans. Nothing is taken inside it. */
static DEFINE_RAW_SPINLOCK(lock);
static DECLARE_WAIT_QUEUE_HEAD(lenders);
static DECLARE_DELAYED_WORK(orphans, drop_orphans);

struct sprof_loan *sprof_loan_take(pid_t lender)
{
	struct sprof_loan *loan;
	unsigned long flags;

	if (!sprof_lock_anywhere(&lock, &flags))
		return NULL;
	loan = list_first_entry_or_null(&unused, struct sprof_loan, link);
	if (loan) {
		list_del(&loan->link);
		*loan = (struct sprof_loan){ .lender = lender };
		list_add(&loan->link, &loans);
	}
	raw_spin_unlock_irqrestore(&lock, flags);
	return loan;
}

pid_t sprof_loan_lender(const struct sprof_loan *loan)
{
	return loan ? READ_ONCE(loan->lender) : 0;
}

void sprof_loan_cancel(struct sprof_loan *loan)
{
	if (!loan)
		return;
	raw_spin_lock_irq(&lock);
	list_move(&loan->link, &unused);
	raw_spin_unlock_irq(&lock);
	wake_up_all(&lenders);
}

void sprof_loan_return_mm(struct sprof_loan *loan, struct mm_struct *mm)
{
	if (!loan) {
		mmput_async(mm);
		return;
	}
	if (atomic_add_unless(&mm->mm_users, -1, 1)) {
		sprof_loan_cancel(loan);
		return;
	}
	raw_spin_lock_irq(&lock);
	loan->mm = mm;
	loan->returned = jiffies;
	raw_spin_unlock_irq(&lock);
	wake_up_all(&lenders);
	queue_delayed_work(system_dfl_wq, &orphans, ORPHAN_JIFFIES);
}

void sprof_loan_return_file(struct sprof_loan *loan, struct file *file)
{
	bool awaited;

	raw_spin_lock_irq(&lock);
	awaited = loan->awaited;
	if (awaited)
		loan->file = file;
	raw_spin_unlock_irq(&lock);
	if (awaited) {
		wake_up_all(&lenders);
		return;
	}
	__fput_sync(file);
	sprof_loan_cancel(loan);
}

/* An address space whose lender has not come for it, or NULL. */
static struct mm_struct *next_orphan(void)
{
	struct mm_struct *mm = NULL;
	struct sprof_loan *loan;
	bool more = false;

	raw_spin_lock_irq(&lock);
	list_for_each_entry(loan, &loans, link) {
		if (!loan->mm)
			continue;
		more = time_before(jiffies, loan->returned + ORPHAN_JIFFIES);
		if (more)
			continue;
		mm = loan->mm;
		list_move(&loan->link, &unused);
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
 * Moves one of this process's loans that has come back into @back, or clears that.
 * False if there is none yet, and there are some to wait for. With @give_up, those
 * are no longer this process's.
 */
static bool take_back(struct sprof_loan *back, bool give_up)
{
	struct sprof_loan *loan;
	bool ready = true;

	*back = (struct sprof_loan){};
	raw_spin_lock_irq(&lock);
	list_for_each_entry(loan, &loans, link) {
		if (loan->lender != current->tgid)
			continue;
		if (loan->mm || loan->file) {
			*back = *loan;
			list_move(&loan->link, &unused);
			ready = true;
			break;
		}
		loan->awaited = !give_up;
		if (give_up)
			WRITE_ONCE(loan->lender, 0);
		ready = give_up;
	}
	raw_spin_unlock_irq(&lock);
	return ready;
}

/* Task work of the lender's. So is what it drops, which therefore ends in time too. */
static void collect(void)
{
	long left = PATIENCE;
	struct sprof_loan back;

	do {
		if (left)
			left = wait_event_idle_timeout(
				lenders, take_back(&back, false), left);
		if (!left)
			take_back(&back, true);
		if (back.mm)
			mmput(back.mm);
		if (back.file)
			fput(back.file);
	} while (back.lender);
}

/* In the task. This is all that a process with no loans pays. */
static void call_in_loans(void)
{
	struct sprof_loan *loan;
	unsigned long flags;
	bool lent = false;

	if (list_empty(&loans) || current->flags & PF_KTHREAD)
		return;
	raw_spin_lock_irqsave(&lock, flags);
	list_for_each_entry(loan, &loans, link)
		lent |= loan->lender == current->tgid;
	raw_spin_unlock_irqrestore(&lock, flags);
	if (lent)
		sprof_task_work_add(collect);
}

static SPROF_EXIT_HOOK(on_exit, data, task)
{
	if (!atomic_read(&task->signal->live))
		call_in_loans();
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *binprm)
{
	call_in_loans();
}

/* For the module's life: attaching interrupts every CPU, which a session may not. */
static const struct sprof_hook hooks[] = { { "sched_process_exit", on_exit },
					   { "sched_process_exec", on_exec },
					   {} };

int sprof_loans_init(void)
{
	unsigned int i;

	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_sched_process_exec(on_exec);

	for (i = 0; i < ARRAY_SIZE(pool); i++)
		list_add(&pool[i].link, &unused);
	return sprof_hooks_attach(hooks, NULL);
}

/* Every loan has been returned, and no lender is collecting. */
void sprof_loans_deinit(void)
{
	struct sprof_loan *loan;

	sprof_hooks_detach(hooks, NULL);
	cancel_delayed_work_sync(&orphans);
	list_for_each_entry(loan, &loans, link)
		mmput_async(loan->mm);
}
