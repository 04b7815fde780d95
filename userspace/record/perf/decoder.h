/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns perf's records into those of <linux/sprof.h>. It is given them in time order, from
 * rings or from a file, trusts none of their bytes, and makes no system call.
 *
 * A sample with registers and a stack becomes a sample with a copy, which the pipeline
 * unwinds. One with only a call chain gets its frames, as guessed. One with neither gets
 * its leaf. Registers are taken to be those of this architecture.
 */
#ifndef RECORD_PERF_DECODER_H
#define RECORD_PERF_DECODER_H

#include "record/perf/decoder_types.h"

struct decoder *decoder_create(const struct decoder_config *config);
void decoder_destroy(struct decoder *decoder);

/* @record is as for perf_parse(). False if it is malformed, which is counted. */
bool decoder_add(struct decoder *decoder, const struct perf_stream *stream,
		 const void *record);

/* How many bytes wait to be read. Add records only until there are enough. */
size_t decoder_pending(const struct decoder *decoder);
/* Takes as many whole records as fit, and returns their size. */
size_t decoder_read(struct decoder *decoder, void *buffer, size_t size);

/* For capture_ops.stats: fills in the tallies and objects_missed, and nothing else. */
void decoder_stats(const struct decoder *decoder, struct sprof_stats *stats);
const struct decoder_counts *decoder_counts(const struct decoder *decoder);
/* For losses that no record tells of. */
void decoder_lose(struct decoder *decoder, const struct perf_stream *stream,
		  uint32_t cpu, uint64_t count);

/* For capture_ops.open_object: the file that was announced as @object, or NULL. */
const struct perf_file *decoder_file(const struct decoder *decoder,
				     uint32_t object);
/* For capture_ops.forget_object. */
void decoder_forget(struct decoder *decoder, uint32_t object);
/* For capture_ops.name_address, to try first: it names the decoder's own frames. */
bool decoder_name(const struct decoder *decoder, struct sprof_ksym *ksym);

/* What was there before the first record. @prot and @flags are mmap(2)'s. */
struct perf_mmap {
	uint32_t pid;
	uint64_t time;
	uint64_t start;
	uint64_t length;
	uint64_t offset;
	uint32_t prot;
	uint32_t flags;
	struct perf_file file;
};

/* Of an MMAP or MMAP2 record. It also sets @fields->tid. False if it is malformed. */
bool decoder_parse_mmap(struct perf_fields *fields,
			struct perf_event_header header,
			struct perf_mmap *mmap);

void decoder_map(struct decoder *decoder, const struct perf_mmap *mmap);
void decoder_set_thread(struct decoder *decoder, const struct sprof_task *task,
			uint64_t cgroup);

/* Records of mappings are lost from now to @until, so every process must be looked up again. */
void decoder_distrust(struct decoder *decoder, uint64_t until);

/* Adds an ARGS record. */
void decoder_add_args(struct decoder *decoder, const struct sprof_task *task,
		      const char *args, size_t length);

#endif
