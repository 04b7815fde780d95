// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/stacktrace.h>

#include "arch/arch.h"
#include "compat.h"
#include "lock.h"
#include "sample.h"
#include "unwind/copy.h"

/* One of this CPU's that no capture is using, or NULL. */
static struct sprof_lane *free_lane(struct sprof_sampler *sampler)
{
	struct sprof_lane *lane = this_cpu_ptr(sampler->cpus)->lanes;

	/* An NMI between the test and the claim has ended before we go on. */
	return unlikely(lane->busy) && (++lane)->busy ? NULL : lane;
}

/* False if the sample is lost; otherwise close_draft() must follow. */
static bool open_draft(struct sprof_lane *lane, struct sprof_draft *draft)
{
	lockdep_assert_irqs_disabled();
	if (!lane)
		return false;
	lane->busy = true;
	barrier();
	draft->lane = lane;
	draft->room = sprof_ring_room(&lane->ring, (void **)&draft->sample);
	if (draft->room >= SPROF_MAX_SAMPLE_BASE)
		return true;
	lane->busy = false;
	return false;
}

static void close_draft(struct sprof_sampler *sampler,
			struct sprof_draft *draft, bool keep)
{
	struct sprof_ring *ring = &draft->lane->ring;

	if (keep)
		sprof_ring_commit(ring, draft->sample->head.size);
	barrier();
	draft->lane->busy = false;
	if (sprof_ring_wants_reader(ring))
		sprof_notes_wake(&sampler->notes);
}

static void *draft_end(const struct sprof_draft *draft)
{
	return (void *)draft->sample + draft->sample->head.size;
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
	/* With interrupts off, it stays. */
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
	/* A vfork() parent that has been let go takes its child's stack back. */
	if (!task->vfork_done &&
	    READ_ONCE(rcu_dereference_sched(task->real_parent)->mm) == mm)
		return false;
	/* The address space of an exec has no code at first. */
	return mm->start_code;
}

static void add_copy(struct sprof_sampler *sampler, struct sprof_draft *draft,
		     struct sprof_walk *walk)
{
	const struct sprof_ring *ring = &draft->lane->ring;
	struct sprof_sample *sample = draft->sample;
	size_t used = sprof_ring_used(ring) + sample->head.size, size;
	bool wanted = sampler->copy_bytes && used < ring->size / 2;

	/* Even with no copy, later walks may need the snapshot. */
	if (!walk->snapshot && (wanted || sample->end == SPROF_END_NO_MAPS))
		walk->snapshot = sprof_maps_request(walk->maps, current->mm,
						    walk->task->tgid);
	if (!wanted || !walk->snapshot)
		return;
	size = sprof_copy_stack(walk, draft_end(draft), sampler->copy_bytes,
				min(ring->size / 2 - used,
				    draft->room - sample->head.size));
	if (size)
		sample->flags |= SPROF_SAMPLE_COPY;
	sample->head.size += size;
}

/* False if the ring has no room for it. */
static bool add_user_stack(struct sprof_sampler *sampler,
			   struct sprof_draft *draft, struct task_struct *task,
			   struct pt_regs *user)
{
	struct sprof_sample *sample = draft->sample;
	size_t room = (draft->room - sample->head.size) / sizeof(u64);
	struct sprof_walk *walk = &draft->lane->walk;

	if (!has_user_context(task)) {
		sample->end = SPROF_END_NONE;
		return true;
	}
	walk->task = task;
	walk->user = user;
	walk->frames = draft_end(draft);
	walk->max_frames = min_t(size_t, room, sampler->depth);
	sample->end = sprof_walk_user(walk);
	sample->flags |= walk->flags;
	sample->nr_user = walk->nr_frames;
	sample->head.size += walk->nr_frames * sizeof(u64);

	if (sample->end == SPROF_END_NO_TABLE ||
	    sample->end == SPROF_END_NO_MAPS)
		add_copy(sampler, draft, walk);
	return sample->end != SPROF_END_DEPTH || room >= sampler->depth;
}

static bool add_own_user_stack(struct sprof_sampler *sampler,
			       struct sprof_draft *draft,
			       const struct sprof_hit *hit)
{
	struct pt_regs *regs = hit->regs;

	if (!user_mode(regs) && has_user_context(current) &&
	    !sprof_arch_user_is_steady(regs)) {
		draft->sample->end = SPROF_END_ENTRY;
		return true;
	}
	draft->lane->walk.may_wake = !hit->flags;
	return add_user_stack(sampler, draft, current,
			      user_mode(regs) ? regs : task_pt_regs(current));
}

/*
 * An interrupt ends a guest's run, and KVM then has the host take it in code of its
 * own, perhaps with interrupts off. The task stays marked until then, and the
 * scheduler's accounting goes by that mark too. A probe is hit in the host's code.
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
static void add_names(struct sprof_sampler *sampler, struct sprof_draft *draft)
{
	if (sampler->names)
		sprof_ksym_name_generated(&sampler->kmods, draft->sample,
					  draft->room, draft->lane->symbol);
}

bool sprof_sample_begin(struct sprof_sampler *sampler, unsigned int source,
			const struct sprof_hit *hit, struct sprof_draft *draft)
{
	struct sprof_sample *sample;

	if (!hit->regs || !open_draft(free_lane(sampler), draft))
		return false;
	sample = draft->sample;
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
	sample->cgroup = sprof_cgroup_note(&sampler->cgroups, current);

	if (!user_mode(hit->regs)) {
		sample->flags |= SPROF_SAMPLE_KERNEL;
		sample->nr_kernel = sprof_arch_kernel_stack(
			current, hit->regs, hit->at_entry, draft_end(draft),
			SPROF_MAX_KERNEL_DEPTH, &sample->flags);
		sample->head.size += sample->nr_kernel * sizeof(u64);
	}
	if (!add_own_user_stack(sampler, draft, hit)) {
		close_draft(sampler, draft, false);
		return false;
	}
	add_names(sampler, draft);
	return true;
}

void sprof_sample_end(struct sprof_sampler *sampler, struct sprof_draft *draft,
		      u64 weight)
{
	draft->sample->weight = weight;
	close_draft(sampler, draft, true);
}

void sprof_sample_take(struct sprof_sampler *sampler, struct sprof_tally *tally,
		       const struct sprof_hit *hit)
{
	struct sprof_draft draft;
	bool kept = sprof_sample_begin(sampler, tally->source, hit, &draft);

	if (kept)
		sprof_sample_end(sampler, &draft, hit->weight);
	sprof_tally_count(tally, hit->weight, kept);
}

void sprof_note_waker(struct sprof_sampler *sampler, struct sprof_waker *waker)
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

void sprof_note_waiter(struct sprof_sampler *sampler,
		       struct sprof_waiter *waiter, struct task_struct *task)
{
	struct sprof_sample *sample = &waiter->record.sample;

	sample->head.type = SPROF_RECORD_WAIT;
	sample->head.fixed = sizeof(waiter->record);
	sample->cpu = task_cpu(task);
	sample->flags = SPROF_SAMPLE_KERNEL;
	identify(sampler, sample, task);
	sample->cgroup = sprof_cgroup_note(&sampler->cgroups, task);
	sample->nr_kernel =
		sprof_arch_kernel_stack(task, NULL, false, waiter->kernel,
					SPROF_MAX_KERNEL_DEPTH, &sample->flags);
	sample->head.size =
		sizeof(waiter->record) + sample->nr_kernel * sizeof(u64);
	waiter->task = task;
	waiter->user = *task_pt_regs(task);
	waiter->switches = switches_of(task);
}

/* Has it been in user mode, or could it have been, since it was noted? */
static bool has_moved(struct sprof_waiter *waiter)
{
	struct task_struct *task = waiter->task;
	struct pt_regs *then = &waiter->user, *now;

	if (task == current) {
		now = task_pt_regs(task);
		return instruction_pointer(now) != instruction_pointer(then) ||
		       user_stack_pointer(now) != user_stack_pointer(then);
	}
	/* After the walk's reads; and a task is counted out before it is off. */
	smp_rmb();
	return sprof_task_on_cpu(task) || switches_of(task) != waiter->switches;
}

static void copy_noted(struct sprof_draft *draft,
		       const struct sprof_waiter *waiter)
{
	struct sprof_wait *record = (struct sprof_wait *)draft->sample;

	*record = waiter->record;
	memcpy(record + 1, waiter->kernel,
	       record->sample.nr_kernel * sizeof(u64));
}

bool sprof_sample_waiter(struct sprof_sampler *sampler,
			 struct sprof_waiter *waiter, struct sprof_lane *lane)
{
	struct sprof_draft draft;
	bool kept = true;

	if (!open_draft(lane ?: free_lane(sampler), &draft))
		return false;
	if (waiter->task) {
		copy_noted(&draft, waiter);
		draft.lane->walk.may_wake = true;
		kept = add_user_stack(sampler, &draft, waiter->task,
				      &waiter->user);
	}
	if (!waiter->task || (draft.sample->nr_user && has_moved(waiter))) {
		copy_noted(&draft, waiter);
		draft.sample->end = SPROF_END_MOVED;
	}
	add_names(sampler, &draft);
	close_draft(sampler, &draft, kept);
	return kept;
}
