// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>
#include <uapi/linux/futex.h>

#include "arch/arch.h"
#include "compat.h"
#include "lock.h"
#include "sample.h"
#include "unwind/copy.h"

/* Returns a context of this CPU that no capture is using, or NULL. */
static struct sprof_context *unused_context(struct sprof_sampler *sampler)
{
	struct sprof_context *context = this_cpu_ptr(sampler->cpus)->contexts;

	/* An NMI between the test and the claim has ended before we go on. */
	return unlikely(context->busy) && (++context)->busy ? NULL : context;
}

/* False if the sample is lost; otherwise output_end() must follow. */
static bool output_begin(struct sprof_context *context,
			 struct sprof_output *output)
{
	lockdep_assert_irqs_disabled();
	if (!context)
		return false;
	context->busy = true;
	barrier();
	output->context = context;
	output->room =
		sprof_ring_room(&context->ring, (void **)&output->sample);
	if (output->room >= SPROF_MAX_SAMPLE_BASE)
		return true;
	context->busy = false;
	return false;
}

/* A reader need not compile a table until a sample lacks it, so it should learn at once. */
static bool is_first_miss(const struct sprof_output *output)
{
	struct sprof_object *object = output->context->walk.lacking;

	if (likely(output->sample->end != SPROF_END_NO_TABLE) ||
	    READ_ONCE(object->missed))
		return false;
	WRITE_ONCE(object->missed, true);
	return true;
}

static void output_end(struct sprof_sampler *sampler,
		       struct sprof_output *output, bool keep)
{
	struct sprof_ring *ring = &output->context->ring;
	bool urgent = keep && is_first_miss(output);

	if (keep)
		sprof_ring_commit(ring, output->sample->head.size);
	barrier();
	output->context->busy = false;
	if (unlikely(urgent))
		sprof_sampler_urge_reader(sampler);
	else if (sprof_ring_wants_reader(ring))
		sprof_sideband_wake(&sampler->sideband);
}

static void *output_tail(const struct sprof_output *output)
{
	return (void *)output->sample + output->sample->head.size;
}

static struct task_struct *leader_of(struct task_struct *task)
{
	struct task_struct *leader;

	if (likely(pid_alive(task)))
		return task->group_leader;
	/* A reaped thread runs on for a moment, and its leader may be gone. */
	rcu_read_lock();
	leader = pid_task(task_tgid(task), PIDTYPE_TGID);
	rcu_read_unlock();
	/* The caller is under RCU or has interrupts off, so the leader stays. */
	return leader ?: task;
}

static void identify(struct sprof_sampler *sampler, struct sprof_sample *sample,
		     struct task_struct *task)
{
	struct pid_namespace *ns = sampler->pid_ns;
	struct task_struct *leader = leader_of(task);

	/* The task's own fields are quicker, and outlast its reaping. */
	sample->pid = ns->level ? task_tgid_nr_ns(task, ns) : task->tgid;
	sample->tid = ns->level ? task_pid_nr_ns(task, ns) : task->pid;
	sample->born = leader->start_time;
	memcpy(sample->comm, task->comm, sizeof(sample->comm));
	memcpy(sample->process, leader->comm, sizeof(sample->process));
}

/* Do the task's saved registers describe code in the current address space? */
static bool has_user_context(const struct task_struct *task)
{
	const struct mm_struct *mm = current->mm;

	if (!mm || task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER |
				  PF_EXITING))
		return false;
	if (!task->in_execve)
		return true;
	/*
	 * After exec has released a vfork() parent, the shared stack is the
	 * parent's again.
	 */
	if (!task->vfork_done &&
	    READ_ONCE(rcu_dereference_sched(task->real_parent)->mm) == mm)
		return false;
	/* The address space of an exec has no code at first. */
	return mm->start_code;
}

static void add_copy(struct sprof_sampler *sampler, struct sprof_output *output,
		     struct sprof_walk *walk)
{
	const struct sprof_ring *ring = &output->context->ring;
	struct sprof_sample *sample = output->sample;
	size_t used = sprof_ring_used(ring) + sample->head.size, size;
	bool wanted = sampler->copy_bytes && used < ring->size / 2;

	/* Even with no copy, later walks may need the snapshot. */
	if (!walk->snapshot && (wanted || sample->end == SPROF_END_NO_MAPS))
		walk->snapshot = sprof_maps_request(walk->maps, current->mm,
						    walk->task->tgid);
	if (!wanted || !walk->snapshot)
		return;
	size = sprof_copy_stack(walk, output_tail(output), sampler->copy_bytes,
				min(ring->size / 2 - used,
				    output->room - sample->head.size));
	if (size)
		sample->flags |= SPROF_SAMPLE_COPY;
	sample->head.size += size;
}

/*
 * False if the ring has no room for the frames. Like copies, descriptions leave half of it
 * free, so that a program that keeps making new code cannot crowd other samples out.
 */
static bool add_interpreted(struct sprof_output *output)
{
	struct sprof_context *context = output->context;
	struct sprof_sample *sample = output->sample;
	size_t used = sprof_ring_used(&context->ring) + sample->head.size;
	size_t limit = context->ring.size / 2;
	ssize_t size = sprof_interp_capture(context->interp, sample->time,
					    output_tail(output),
					    output->room - sample->head.size,
					    limit - min(used, limit));

	if (size <= 0)
		return !size;
	sample->flags |= SPROF_SAMPLE_INTERPRETED;
	sample->head.size += size;
	return true;
}

/* False if the ring has no room for it. */
static bool add_user_stack(struct sprof_sampler *sampler,
			   struct sprof_output *output,
			   struct task_struct *task, struct pt_regs *user)
{
	struct sprof_sample *sample = output->sample;
	size_t room = (output->room - sample->head.size) / sizeof(u64);
	struct sprof_walk *walk = &output->context->walk;

	if (!has_user_context(task)) {
		sample->end = SPROF_END_NONE;
		return true;
	}
	walk->task = task;
	walk->user = user;
	walk->frames = output_tail(output);
	walk->max_frames = min_t(size_t, room, sampler->depth);
	sample->end = sprof_walk_user(walk);
	sample->flags |= walk->flags;
	sample->nr_user = walk->nr_frames;
	sample->head.size += walk->nr_frames * sizeof(u64);

	if (sample->end == SPROF_END_DEPTH && room < sampler->depth)
		return false;
	if (unlikely(walk->runtime.layout) && sample->nr_user &&
	    !add_interpreted(output))
		return false;
	if (sample->end == SPROF_END_NO_TABLE ||
	    sample->end == SPROF_END_NO_MAPS)
		add_copy(sampler, output, walk);
	return true;
}

static bool add_own_user_stack(struct sprof_sampler *sampler,
			       struct sprof_output *output,
			       const struct sprof_hit *hit)
{
	struct pt_regs *regs = hit->regs;

	if (!user_mode(regs) && has_user_context(current) &&
	    !sprof_arch_user_is_steady(regs)) {
		output->sample->end = SPROF_END_ENTRY;
		return true;
	}
	output->context->walk.may_wake = !hit->flags;
	return add_user_stack(sampler, output, current,
			      user_mode(regs) ? regs : task_pt_regs(current));
}

/*
 * An interrupt causes a VM exit, and KVM then handles it in host code, perhaps
 * with interrupts off. PF_VCPU is still set there, and the scheduler's
 * accounting relies on it too. A probe, however, is always hit by host code.
 */
static bool interrupted_guest(void)
{
	return unlikely(current->flags & PF_VCPU) && in_hardirq() &&
	       sprof_interrupted_task() && !__this_cpu_read(sprof_probing);
}

static u32 flags_of(const struct sprof_hit *hit)
{
	if (interrupted_guest())
		return (hit->flags & ~SPROF_SAMPLE_IRQS_OFF) |
		       SPROF_SAMPLE_GUEST;
	return hit->flags | (in_serving_softirq() ? SPROF_SAMPLE_SOFTIRQ : 0);
}

/* Last, since the names end the record. */
static void add_names(struct sprof_sampler *sampler,
		      struct sprof_output *output)
{
	if (output->sample->nr_kernel && sampler->names)
		sprof_ksym_name_generated(&sampler->kmods, output->sample,
					  output->room,
					  output->context->symbol);
}

bool sprof_sample_begin(struct sprof_sampler *sampler, unsigned int source,
			const struct sprof_hit *hit,
			struct sprof_output *output)
{
	struct sprof_sample *sample;

	if (!hit->regs || !output_begin(unused_context(sampler), output))
		return false;
	sample = output->sample;
	sample->head = (struct sprof_record){ SPROF_RECORD_SAMPLE,
					      sizeof(*sample),
					      sizeof(*sample) };
	sample->time = hit->time;
	sample->cpu = smp_processor_id();
	sample->flags = flags_of(hit);
	sample->nr_kernel = 0;
	sample->nr_user = 0;
	sample->source = source;
	sample->name_bytes = 0;
	identify(sampler, sample, current);
	sample->cgroup = sprof_cgroup_announce(&sampler->cgroups, current);

	if (!user_mode(hit->regs)) {
		sample->flags |= SPROF_SAMPLE_KERNEL;
		sample->nr_kernel = sprof_arch_kernel_stack(
			current, hit->regs, hit->at_entry, output_tail(output),
			SPROF_MAX_KERNEL_DEPTH, &sample->flags);
		sample->head.size += sample->nr_kernel * sizeof(u64);
	}
	if (!add_own_user_stack(sampler, output, hit)) {
		output_end(sampler, output, false);
		return false;
	}
	add_names(sampler, output);
	return true;
}

void sprof_sample_end(struct sprof_sampler *sampler,
		      struct sprof_output *output, u64 weight)
{
	output->sample->weight = weight;
	output_end(sampler, output, true);
}

void sprof_sample_take(struct sprof_sampler *sampler, struct sprof_tally *tally,
		       const struct sprof_hit *hit)
{
	struct sprof_output output;
	bool kept = sprof_sample_begin(sampler, tally->source, hit, &output);

	if (kept)
		sprof_sample_end(sampler, &output, hit->weight);
	sprof_tally_count(tally, hit->weight, kept);
}

void sprof_identify_task(struct sprof_sampler *sampler, struct sprof_task *id,
			 struct task_struct *task)
{
	struct sprof_sample who;

	identify(sampler, &who, task);
	id->born = who.born;
	id->pid = who.pid;
	id->tid = who.tid;
	memcpy(id->comm, who.comm, sizeof(who.comm));
	memcpy(id->process, who.process, sizeof(who.process));
}

void sprof_save_waker(struct sprof_sampler *sampler, struct sprof_waker *waker)
{
	struct sprof_sample who;

	identify(sampler, &who, current);
	*waker = (struct sprof_waker){
		.born = who.born,
		.pid = who.pid,
		.tid = who.tid,
		.flags = in_task()    ? SPROF_WAKER_THREAD :
			 in_hardirq() ? SPROF_WAKER_IRQ :
					SPROF_WAKER_SOFTIRQ,
	};
	memcpy(waker->comm, who.comm, sizeof(who.comm));
	memcpy(waker->process, who.process, sizeof(who.process));
	/* Skips this function and its caller. */
	waker->nr_kernel = stack_trace_save((unsigned long *)waker->kernel,
					    SPROF_WAKER_DEPTH, 2);
}

static unsigned long switches_of(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

void sprof_identify_waiter(struct sprof_sampler *sampler,
			   struct sprof_wait *record, struct task_struct *task)
{
	struct sprof_sample *sample = &record->sample;

	sample->head.type = SPROF_RECORD_WAIT;
	sample->head.fixed = sizeof(*record);
	sample->cpu = task_cpu(task);
	identify(sampler, sample, task);
	sample->cgroup = sprof_cgroup_announce(&sampler->cgroups, task);
}

void sprof_forget_stacks(struct sprof_waiter *waiter)
{
	struct sprof_sample *sample = &waiter->record.sample;

	sample->head.size = sizeof(waiter->record);
	sample->flags = 0;
	sample->nr_kernel = 0;
	waiter->task = NULL;
}

void sprof_save_waiter(struct sprof_waiter *waiter, struct task_struct *task)
{
	struct sprof_sample *sample = &waiter->record.sample;

	sample->flags = SPROF_SAMPLE_KERNEL;
	sample->nr_kernel =
		sprof_arch_kernel_stack(task, NULL, false, waiter->kernel,
					SPROF_MAX_KERNEL_DEPTH, &sample->flags);
	sample->head.size =
		sizeof(waiter->record) + sample->nr_kernel * sizeof(u64);
	waiter->task = task;
	waiter->user = *task_pt_regs(task);
	waiter->switches = switches_of(task);
}

/* Could the task have run in user mode since sprof_save_waiter()? */
static bool has_moved(struct sprof_waiter *waiter)
{
	struct task_struct *task = waiter->task;
	struct pt_regs *then = &waiter->user, *now;

	if (task == current) {
		now = task_pt_regs(task);
		return instruction_pointer(now) != instruction_pointer(then) ||
		       user_stack_pointer(now) != user_stack_pointer(then);
	}
	/*
	 * Orders the walk's reads first. A switch is counted before on_cpu is
	 * cleared.
	 */
	smp_rmb();
	return sprof_task_on_cpu(task) || switches_of(task) != waiter->switches;
}

static void copy_saved(struct sprof_output *output,
		       const struct sprof_waiter *waiter)
{
	struct sprof_wait *record = (struct sprof_wait *)output->sample;

	*record = waiter->record;
	memcpy(record + 1, waiter->kernel,
	       record->sample.nr_kernel * sizeof(u64));
}

/* After add_user_stack(), which finds out whether there is an interpreter. */
static void check_gil(struct sprof_sampler *sampler,
		      struct sprof_output *output)
{
	struct sprof_wait *record = (struct sprof_wait *)output->sample;
	u32 command = record->futex_op & FUTEX_CMD_MASK;
	struct task_struct *holder;

	/* A thread that is preempted as it wakes the next holder may have no more use for it. */
	if (!record->sample.nr_user || !output->context->walk.runtime.layout ||
	    !(record->flags & SPROF_WAIT_FUTEX) ||
	    (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET))
		return;
	rcu_read_lock();
	if (sprof_interp_is_gil(output->context->interp, record->futex_address,
				&holder)) {
		record->flags |= SPROF_WAIT_GIL;
		if (holder)
			sprof_identify_task(sampler, &record->holder, holder);
	}
	rcu_read_unlock();
}

bool sprof_sample_waiter(struct sprof_sampler *sampler,
			 struct sprof_waiter *waiter,
			 struct sprof_context *context)
{
	struct sprof_output output;
	bool kept = true;

	if (!output_begin(context ?: unused_context(sampler), &output))
		return false;
	if (waiter->task) {
		copy_saved(&output, waiter);
		output.context->walk.may_wake = true;
		kept = add_user_stack(sampler, &output, waiter->task,
				      &waiter->user);
		check_gil(sampler, &output);
	}
	if (!waiter->task || (output.sample->nr_user && has_moved(waiter))) {
		if (waiter->task &&
		    output.sample->flags & SPROF_SAMPLE_INTERPRETED)
			sprof_interp_retract(output.context->interp);
		copy_saved(&output, waiter);
		output.sample->end = SPROF_END_MOVED;
	}
	add_names(sampler, &output);
	output_end(sampler, &output, kept);
	return kept;
}
