// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "record/perf/decoder.h"
#include "record/perf/state.h"
#include "record/perf/switches.h"

/* An event on a whole CPU still samples a thread for a moment after its EXIT record. */
#define LINGER NS_PER_S

#define KEY(id) GUINT_TO_POINTER(id)

static void set_name(char to[COMM_BYTES], const char *name)
{
	memset(to, 0, COMM_BYTES);
	memcpy(to, name, strnlen(name, COMM_BYTES - 1));
}

struct thread *thread_find(const struct decoder *d, uint32_t tid)
{
	return g_hash_table_lookup(d->threads, KEY(tid));
}

static struct process *find_process(const struct decoder *d, uint32_t pid)
{
	return g_hash_table_lookup(d->processes, KEY(pid));
}

static void drop_thread(struct decoder *d, struct thread *thread)
{
	struct process *process = thread->process;

	switches_drop_thread(d, thread);
	if (thread->ended)
		g_queue_unlink(&d->ended, &thread->in_ended);
	else
		process->nr_alive--;
	g_queue_unlink(&process->threads, &thread->in_process);
	g_hash_table_remove(d->threads, KEY(thread->tid));
	g_free(thread);
	if (process->threads.length)
		return;
	g_hash_table_remove(d->processes, KEY(process->pid));
	space_put(&d->spaces, process->space);
	g_free(process);
}

static void drop_process(struct decoder *d, uint32_t pid)
{
	struct process *process;

	while ((process = find_process(d, pid)))
		drop_thread(d, process->threads.head->data);
}

struct thread *thread_get(struct decoder *d, uint32_t pid, uint32_t tid)
{
	struct thread *thread = thread_find(d, tid);
	struct process *process;

	if (thread && thread->process->pid == pid)
		return thread;
	if (thread)
		drop_thread(d, thread);
	process = find_process(d, pid);
	if (!process) {
		process = g_new0(struct process, 1);
		process->pid = pid;
		set_name(process->name, "[unknown]");
		g_hash_table_insert(d->processes, KEY(pid), process);
	}
	thread = g_new0(struct thread, 1);
	thread->tid = tid;
	thread->process = process;
	thread->in_process.data = thread;
	thread->in_ended.data = thread;
	set_name(thread->comm, process->name);
	g_queue_push_tail_link(&process->threads, &thread->in_process);
	process->nr_alive++;
	g_hash_table_insert(d->threads, KEY(tid), thread);
	return thread;
}

struct thread *thread_look_up(struct decoder *d, uint32_t pid, uint32_t tid)
{
	struct thread *thread = thread_get(d, pid, tid);
	struct process *process = thread->process;

	if (!d->config.hooks.look_up || process->trusted == d->distrust)
		return thread;
	process->trusted = d->distrust;
	process->looked_up = true;
	space_put(&d->spaces, g_steal_pointer(&process->space));
	d->config.hooks.look_up(d->config.context, pid);
	return thread_get(d, pid, tid);
}

void decoder_distrust(struct decoder *d, uint64_t until)
{
	d->distrust++;
	d->distrust_until = MAX(d->distrust_until, until);
}

/* The records after its fork or exec tell all of a process, unless some are being lost. */
static void trust_from(const struct decoder *d, struct process *process,
		       uint64_t time)
{
	process->trusted = time < d->distrust_until ? 0 : d->distrust;
}

struct sprof_task thread_task(const struct thread *thread)
{
	struct sprof_task task = { .born = thread->process->born,
				   .pid = thread->process->pid,
				   .tid = thread->tid };

	memcpy(task.comm, thread->comm, COMM_BYTES);
	memcpy(task.process, thread->process->name, COMM_BYTES);
	return task;
}

void decoder_set_thread(struct decoder *d, const struct sprof_task *task,
			uint64_t cgroup)
{
	struct thread *thread = thread_get(d, task->pid, task->tid);
	struct process *process = thread->process;

	set_name(thread->comm, task->comm);
	set_name(process->name, task->process);
	thread->cgroup = cgroup;
	process->born = process->born ?: task->born;
	process->trusted = d->distrust;
}

static void tell(struct decoder *d, const struct thread *thread,
		 void (*hook)(void *context, const struct sprof_task *task))
{
	struct sprof_task task = thread_task(thread);

	if (hook)
		hook(d->config.context, &task);
}

/* The thread that executes a program takes the leader's ID, and is the only one left. */
static void execute(struct decoder *d, struct thread *thread,
		    const struct perf_fields *fields)
{
	struct process *process = thread->process;
	GList *link = process->threads.head;

	while (link) {
		struct thread *other = link->data;

		link = link->next;
		if (other == thread)
			continue;
		switches_end_thread(d, other, fields->time);
		drop_thread(d, other);
	}
	if (thread->ended) {
		g_queue_unlink(&d->ended, &thread->in_ended);
		thread->ended = false;
		process->nr_alive++;
	}
	space_put(&d->spaces, g_steal_pointer(&process->space));
	trust_from(d, process, fields->time);
	process->looked_up = false;
	process->in_exec = true;
	switches_add_exec(d, thread, fields);
}

bool threads_add_comm(struct decoder *d, struct perf_fields *fields,
		      uint16_t misc)
{
	uint32_t pid = cursor_uint(&fields->body, sizeof(pid));
	uint32_t tid = cursor_uint(&fields->body, sizeof(tid));
	const char *name = cursor_string(&fields->body);
	struct thread *thread;

	if (fields->body.bad)
		return false;
	thread = thread_look_up(d, pid, tid);
	if (misc & PERF_RECORD_MISC_COMM_EXEC)
		execute(d, thread, fields);
	set_name(thread->comm, name);
	if (pid == tid)
		set_name(thread->process->name, name);
	if (misc & PERF_RECORD_MISC_COMM_EXEC)
		tell(d, thread, d->config.hooks.executed);
	return true;
}

struct task_record {
	uint32_t pid, ppid;
	uint32_t tid, ptid;
	uint64_t time;
};

static bool take_task(struct perf_fields *fields, struct task_record *task)
{
	const void *bytes = cursor_take(&fields->body, sizeof(*task));

	if (bytes)
		memcpy(task, bytes, sizeof(*task));
	return bytes;
}

/* perf makes up such a record, with FORK_EXEC, for each thread that was there before it. */
bool threads_add_fork(struct decoder *d, struct perf_fields *fields,
		      uint16_t misc)
{
	struct thread *parent, *child;
	struct sprof_task creator;
	struct task_record task;
	struct space *space;
	uint64_t cgroup;

	if (!take_task(fields, &task))
		return false;
	if (misc & PERF_RECORD_MISC_FORK_EXEC || task.tid == task.ptid)
		return true;
	parent = thread_look_up(d, task.ppid, task.ptid);
	creator = thread_task(parent);
	cgroup = parent->cgroup;
	space = space_share(parent->process->space);
	if (task.pid != task.ppid)
		drop_process(d, task.pid);
	if (thread_find(d, task.tid))
		drop_thread(d, thread_find(d, task.tid));
	child = thread_get(d, task.pid, task.tid);
	set_name(child->comm, creator.comm);
	child->cgroup = cgroup;
	if (task.pid != task.ppid) {
		set_name(child->process->name, creator.comm);
		child->process->born = task.time;
		trust_from(d, child->process, task.time);
		child->process->space = g_steal_pointer(&space);
	}
	space_put(&d->spaces, space);
	switches_add_child(d, &creator, child, task.time);
	return true;
}

bool threads_add_exit(struct decoder *d, struct perf_fields *fields)
{
	struct task_record task;
	struct thread *thread;

	if (!take_task(fields, &task))
		return false;
	while ((thread = g_queue_peek_head(&d->ended)) &&
	       task.time - MIN(task.time, thread->ended_at) > LINGER)
		drop_thread(d, thread);
	thread = thread_find(d, task.tid);
	if (!thread || thread->ended)
		return true;
	switches_end_thread(d, thread, task.time);
	thread->ended = true;
	thread->ended_at = task.time;
	g_queue_push_tail_link(&d->ended, &thread->in_ended);
	if (!--thread->process->nr_alive)
		tell(d, thread, d->config.hooks.ended);
	return true;
}

void threads_init(struct decoder *d)
{
	d->processes = g_hash_table_new(NULL, NULL);
	d->threads = g_hash_table_new(NULL, NULL);
	d->distrust = 1;
}

void threads_deinit(struct decoder *d)
{
	g_autoptr(GList) all = g_hash_table_get_values(d->threads);

	for (GList *link = all; link; link = link->next)
		drop_thread(d, link->data);
	g_hash_table_unref(d->threads);
	g_hash_table_unref(d->processes);
}
