/* SPDX-License-Identifier: GPL-2.0 */
/* What the decoder is given and what it counts, for its callers and for its parts. */
#ifndef RECORD_PERF_DECODER_TYPES_H
#define RECORD_PERF_DECODER_TYPES_H

#include <linux/sprof.h>

#include "record/perf/parse.h"
#include "record/perf/spaces.h"

struct decoder;

/* For sprof_info. */
#define DECODER_MAX_RECORD_BYTES (256 * 1024)
#define DECODER_MAX_DEPTH 16384

/* Each may be NULL. */
struct decoder_hooks {
	/*
	 * A sample of @pid is the first to need @file. Fills in @record's size, time and
	 * user, which the digest worker compares with the file. Its kind may be changed.
	 */
	void (*announce)(void *context, const struct perf_file *file,
			 uint32_t pid, struct sprof_object_record *record);
	/* @pid mapped @file at @time. Returns a value for @file->version. */
	uint64_t (*version)(void *context, const struct perf_file *file,
			    uint32_t pid, uint64_t time);
	/* Nothing is known of @pid. May call decoder_set_thread() and _map() for it. */
	void (*look_up)(void *context, uint32_t pid);
	/* The path of a cgroup that @tid is in, which the decoder frees; or NULL. */
	char *(*cgroup_path)(void *context, uint64_t id, uint32_t tid);
	/* A process has executed a program, or its last thread has ended. */
	void (*executed)(void *context, const struct sprof_task *task);
	void (*ended)(void *context, const struct sprof_task *task);
};

struct decoder_config {
	uint32_t depth; /* from 1 to DECODER_MAX_DEPTH */
	uint32_t nr_cpus; /* a record from a higher one is malformed */
	uint32_t nr_sources;
	struct {
		uint64_t start, length;
	} softirqs; /* the kernel's function that runs them, if it is known */
	struct decoder_hooks hooks;
	void *context;
};

/* For switches_enable(). */
struct switches_config {
	uint64_t start; /* nothing before this counts */
	const uint8_t
		*cpus; /* a bitmap of those that are sampled; NULL for all */
	bool of_command;
	bool of_some; /* of the threads whose births are recorded, as in a cgroup */

	uint64_t timer_period; /* or 0 */
	uint8_t timer_source;
	bool timer_per_cpu; /* else each thread has its own */
	bool timer_skips_kernel;
	/* Optional, with the decoder's context: a thread's kernel time has grown to @total. */
	void (*inferred)(void *context, const struct sprof_task *task,
			 uint64_t total);

	/* A shorter wait weighs this much for each tick in it. 0 for no waits. */
	uint64_t wait_period;
	uint8_t wait_source;
};

/* The event that a record comes from. */
struct perf_stream {
	struct perf_event_attr attr;
	uint8_t source; /* below nr_sources; gets its samples and its losses */
	bool of_waits; /* its samples are the stacks of threads that leave the CPU */
};

/* What was not turned into records, beside the tallies. */
struct decoder_counts {
	uint64_t malformed;
	uint64_t ignored; /* records of types that are of no use here */
	uint64_t mappings_missed; /* over a limit */
	uint64_t unmapped; /* samples whose user code is in no known mapping */
};

#endif
