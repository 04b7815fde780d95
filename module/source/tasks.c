// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "sample.h"
#include "source/tasks.h"
#include "unwind/window.h"

/* Copies up to the first page that is not in memory, and returns the length. */
static size_t copy_present(char *to, unsigned long address, size_t length)
{
	struct sprof_window window = {};
	unsigned long flags;
	size_t done, size;

	local_irq_save(flags);
	for (done = 0; done < length; done += size, address += size) {
		size = min(length - done, PAGE_SIZE - offset_in_page(address));
		if (!sprof_window_reach(&window, address, size) ||
		    copy_from_user_nofault(to + done, (void __user *)address,
					   size))
			break;
	}
	local_irq_restore(flags);
	return done;
}

/* Under RCU, in the address space of @thread. */
static void send_args(struct sprof_sampler *sampler,
		      struct sprof_thread *thread)
{
	unsigned long start = READ_ONCE(current->mm->arg_start);
	unsigned long end = max(READ_ONCE(current->mm->arg_end), start);
	size_t length = min_t(size_t, end - start, SPROF_ARGS_BYTES);
	struct sprof_args_record *record;

	/* An address space that exec is still building has none yet. */
	if (!length)
		return;
	/* The session's /proc would not show them either. */
	if (!task_tgid_nr_ns(thread->task, sampler->pid_ns))
		return;
	record = sprof_sideband_new_task(&sampler->sideband,
					 sizeof(*record) + ALIGN(length, 8));
	if (!record)
		return;
	sprof_identify_task(sampler, &record->task, thread->task);
	record->length = copy_present((char *)(record + 1), start, length);
	record->head = (struct sprof_record){
		.type = SPROF_RECORD_ARGS,
		.fixed = sizeof(*record),
		.size = sizeof(*record) + ALIGN(record->length, 8),
	};
	if (sprof_sideband_add_task(&sampler->sideband, &record->head))
		WRITE_ONCE(thread->introduced, true);
}

void sprof_tasks_introduce(struct sprof_sampler *sampler,
			   struct task_struct *task)
{
	struct sprof_thread *thread = NULL;

	if (!sampler->tasks)
		return;
	rcu_read_lock();
	/* The leader stands for the process, unless the table had no room for it. */
	if (pid_alive(task))
		thread =
			sprof_thread_find(sampler->threads, task->group_leader) ?:
				sprof_thread_find(sampler->threads, task);
	if (thread && !READ_ONCE(thread->introduced) &&
	    READ_ONCE(task->mm) == current->mm)
		send_args(sampler, thread);
	rcu_read_unlock();
}

static void on_exec(struct sprof_thread_watcher *watcher,
		    struct sprof_thread *thread)
{
	struct sprof_sampler *sampler =
		container_of(watcher, struct sprof_sampler, watcher);

	WRITE_ONCE(thread->introduced, false);
	if (sprof_cgroup_wanted(&sampler->cgroups, current))
		send_args(sampler, thread);
}

static void on_fork(struct sprof_thread_watcher *watcher,
		    struct task_struct *child)
{
	struct sprof_sampler *sampler =
		container_of(watcher, struct sprof_sampler, watcher);
	struct sprof_fork_record *record;

	if (!sprof_cgroup_wanted(&sampler->cgroups, current) &&
	    !sprof_cgroup_wanted(&sampler->cgroups, child))
		return;
	record = sprof_sideband_new_task(&sampler->sideband, sizeof(*record));
	if (!record)
		return;
	record->head = (struct sprof_record){ SPROF_RECORD_FORK,
					      sizeof(*record),
					      sizeof(*record) };
	record->time = ktime_get_ns();
	sprof_identify_task(sampler, &record->creator, current);
	sprof_identify_task(sampler, &record->child, child);
	sprof_sideband_add_task(&sampler->sideband, &record->head);
}

void sprof_tasks_start(struct sprof_sampler *sampler)
{
	if (!sampler->tasks)
		return;
	sampler->watcher = (struct sprof_thread_watcher){ on_fork, on_exec };
	rcu_assign_pointer(sampler->threads->watcher, &sampler->watcher);
}

void sprof_tasks_stop(struct sprof_sampler *sampler)
{
	RCU_INIT_POINTER(sampler->threads->watcher, NULL);
}
