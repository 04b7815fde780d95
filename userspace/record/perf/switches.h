/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the decoder makes of perf's switch records: waits, and the CPU time for which a
 * thread's timer gave no sample. Without switches_enable(), it ignores those records.
 */
#ifndef RECORD_PERF_SWITCHES_H
#define RECORD_PERF_SWITCHES_H

#include "record/perf/decoder_types.h"

/* The frame that stands for time in the kernel, where that may not be sampled. */
#define SWITCHES_KERNEL_FRAME "[kernel, not sampled]"
/* The caller of the few kernel functions that a glimpse gives. */
#define SWITCHES_GLIMPSE_FRAME "[kernel, in part]"

void switches_enable(struct decoder *d, const struct switches_config *config);

/* The state of a thread at the start. */
void switches_add_sleeper(struct decoder *d, uint32_t tid);
void switches_add_runner(struct decoder *d, uint32_t tid, uint32_t cpu);
/* Before any record: moves the start, and those states with it, on to @time. */
void switches_start(struct decoder *d, uint64_t time);

/* Every record up to @time has been added. */
void switches_advance(struct decoder *d, uint64_t time);
/* As SPROF_IOC_LIST_WAITS, at the time of the latest advance. */
void switches_list(struct decoder *d, uint64_t before);
/* Likewise at that time, as SPROF_IOC_STOP. @killed: a signal has ended the command. */
void switches_stop(struct decoder *d, bool killed);

/* In this stretch, @cpu's ring had no room for the timer's samples, for switches, or for exits. */
void switches_miss_samples(struct decoder *d, uint32_t cpu, uint64_t from,
			   uint64_t until);
void switches_miss_switches(struct decoder *d, uint32_t cpu, uint64_t from,
			    uint64_t until);
void switches_miss_exits(struct decoder *d, uint32_t cpu, uint64_t from,
			 uint64_t until);

/*
 * Returns how many ticks of the threads' own timers @cpu has lost by @time. The kernel's
 * @count lacks those that it drops anyway, and is double for a thread with the event twice.
 */
uint64_t switches_count_loss(struct decoder *d, uint32_t cpu, uint64_t time,
			     uint64_t count);
/* After the last of those. Running time beside a full ring that no loss explains is unsampled. */
void switches_settle_losses(struct decoder *d);
/* So many waits were lost on @cpu. */
void switches_lose(struct decoder *d, uint32_t cpu, uint64_t count);
/* Adds up the timer's time that is in samples, kept or lost, and that which is not. */
void switches_count_time(struct decoder *d, uint64_t *taken,
			 uint64_t *unsampled);

#define GLIMPSE_NAMES 3

/* A look from outside at a thread that is blocked. */
struct glimpse {
	struct sprof_task task;
	uint64_t began; /* the wait */
	bool wants_args; /* the process was there before the recording */

	uint64_t time; /* when the look was over */
	struct sprof_regs regs;
	GBytes *stack; /* or NULL */
	char *names[GLIMPSE_NAMES]; /* of kernel functions, leaf first; or NULL */
	bool in_futex;
	uint32_t futex_op;
	uint32_t futex_value;
};

/* Starts @glimpse for a thread that has been blocked for @age with no stack, once a wait. */
bool switches_next_blocked(struct decoder *d, uint64_t age,
			   struct glimpse *glimpse);
/* For how long no thread has blocked without a stack. */
uint64_t switches_calm(const struct decoder *d);
/* It is used only if the thread turns out not to have run before @glimpse->time. */
void switches_add_glimpse(struct decoder *d, const struct glimpse *glimpse);

/* For the rest of the decoder. Each does nothing unless switches are enabled. */

struct thread;
struct stacks;

void switches_add(struct decoder *d, const struct perf_fields *fields,
		  uint16_t misc);
/* @thread is NULL for the idle task. Returns for how many missed ticks the sample stands too. */
uint64_t switches_add_sample(struct decoder *d, struct thread *thread,
			     uint8_t source, const struct perf_fields *fields);
void switches_add_stacks(struct decoder *d, struct thread *thread,
			 const struct stacks *stacks, uint64_t time);
void switches_add_child(struct decoder *d, const struct sprof_task *creator,
			struct thread *child, uint64_t time);
void switches_add_exec(struct decoder *d, struct thread *thread,
		       const struct perf_fields *fields);
void switches_throttled(struct decoder *d, uint8_t source,
			const struct perf_fields *fields);
void switches_end_thread(struct decoder *d, struct thread *thread,
			 uint64_t time);
void switches_drop_thread(struct decoder *d, struct thread *thread);
void switches_destroy(struct decoder *d);

#endif
