/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the decoder share: its model of threads, and its output. */
#ifndef RECORD_PERF_STATE_H
#define RECORD_PERF_STATE_H

#include "record/perf/decoder_types.h"

#define COMM_BYTES 16

struct process {
	uint32_t pid;
	uint64_t born;
	char name[COMM_BYTES];
	struct space *space;
	GQueue threads; /* those that have ended too, until they are forgotten */
	uint32_t nr_alive;
	uint64_t trusted; /* the decoder's count of distrust, when it was looked up */
	bool looked_up; /* its mappings were read some time after they were made */
	bool in_exec; /* its registers may still be the old program's */
};

struct thread {
	uint32_t tid;
	struct process *process;
	char comm[COMM_BYTES];
	uint64_t cgroup;
	bool ended;
	uint64_t ended_at;
	GList in_process;
	GList in_ended;
	struct schedule *schedule; /* or NULL */
};

struct decoder {
	struct decoder_config config;
	struct decoder_counts counts;
	struct sprof_tally *tallies; /* by CPU, and then by source */
	uint64_t *last_weight; /* by source */
	GByteArray *out;
	uint64_t *frames; /* room for one user stack */

	struct spaces spaces;
	GHashTable *objects; /* struct perf_file, by number */
	uint32_t last_object;
	uint64_t last_listing;
	uint64_t epoch; /* changes when an object is announced or forgotten */
	GHashTable *cgroups; /* the IDs that have been announced */
	GPtrArray *labels; /* the names of the decoder's own kernel frames */

	GHashTable *processes; /* by PID */
	GHashTable *threads; /* by TID */
	GQueue ended; /* threads, oldest first */
	uint64_t distrust;
	uint64_t distrust_until;
	struct switches *switches; /* or NULL */
	GQueue held_waits; /* struct sprof_wait, oldest first */
};

static inline struct sprof_tally *decoder_tally(struct decoder *d, uint32_t cpu,
						uint8_t source)
{
	return &d->tallies[(size_t)cpu * d->config.nr_sources + source];
}

/* threads.c */

void threads_init(struct decoder *d);
void threads_deinit(struct decoder *d);

struct thread *thread_find(const struct decoder *d, uint32_t tid);
/* Never NULL. It, and thread_look_up(), may free any other thread. */
struct thread *thread_get(struct decoder *d, uint32_t pid, uint32_t tid);
/* Likewise, but asks the hook about a process that is new or distrusted. */
struct thread *thread_look_up(struct decoder *d, uint32_t pid, uint32_t tid);
struct sprof_task thread_task(const struct thread *thread);

/* Each returns false if the record is malformed. */
bool threads_add_comm(struct decoder *d, struct perf_fields *fields,
		      uint16_t misc);
bool threads_add_fork(struct decoder *d, struct perf_fields *fields,
		      uint16_t misc);
bool threads_add_exit(struct decoder *d, struct perf_fields *fields);

/* emit.c */

/* Where a thread was. The cursors are over words, but for the stack's bytes. */
struct stacks {
	uint32_t flags; /* SPROF_SAMPLE_* */
	struct cursor kernel;
	struct cursor chain; /* of user addresses, leaf first */
	struct sprof_regs regs;
	struct cursor stack; /* from the stack pointer up */
	uint8_t end; /* unless there is more to say */
};

/* Its fixed part is zeroed, and the rest is not. Valid until the next record is added. */
void *emit_record(struct decoder *d, uint16_t type, size_t fixed, size_t rest);

/* A SAMPLE or a WAIT record, in which the caller sets the time, weight, CPU and source. */
struct sprof_sample *emit_sample(struct decoder *d, struct thread *thread,
				 uint16_t type, const struct stacks *stacks);

void emit_cgroup(struct decoder *d, uint64_t id, const char *path);

/* The address of a kernel frame called @name, or 0 if there are too many. */
uint64_t emit_label(struct decoder *d, const char *name);

/* held_waits.c */

/* @wait is the latest record, and may be taken back. */
void held_waits_add(struct decoder *d, const struct sprof_wait *wait);
void held_waits_expire(struct decoder *d, uint64_t now);
/* Releases those that a listing of the waits @before a time needs. */
void held_waits_list(struct decoder *d, uint64_t before);
void held_waits_stop(struct decoder *d, bool killed);

#endif
