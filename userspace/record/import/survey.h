/* SPDX-License-Identifier: GPL-2.0 */
/* A first pass over a file's records, for what must be known before the first sample. */
#ifndef RECORD_IMPORT_SURVEY_H
#define RECORD_IMPORT_SURVEY_H

#include "record/import/perf_data.h"
#include "record/perf/decoder.h"

/* Record types from this one on are counted as one. */
#define SURVEY_TYPES 128

/* The kernel proper, a module, or a function that was generated, as by BPF. */
struct kernel_code {
	uint64_t start;
	uint64_t size;
	uint64_t offset; /* for the kernel: the address of the symbol that ends @name */
	char *name;
	struct build_id build_id;
};

struct survey {
	const struct perf_data *file;
	uint64_t first, last; /* times; 0 if no record has one */
	uint64_t records[SURVEY_TYPES]; /* by type */
	uint64_t samples[PERF_DATA_MAX_EVENTS];
	uint32_t nr_cpus; /* one more than the highest in a record */
	bool has_loss_totals; /* see is_loss_total() */
	bool system_wide;
	GArray *pids; /* uint32_t: the threads that perf was told to follow */
	GArray *kernel_maps; /* struct kernel_code */
	GArray *generated; /* likewise */
	GHashTable *first_mapped; /* see survey_first_mapped() */
	GHashTable *versions; /* see survey_was_replaced() */
};

static inline struct build_id build_id_of(const struct perf_file *file)
{
	struct build_id id = { .size = file->build_id_size };

	memcpy(id.bytes, file->build_id, id.size);
	return id;
}

/* From Linux 6.1 on, perf ends with each event's total, which includes the LOST records. */
static inline bool is_loss_total(const struct perf_event_header *record,
				 const struct perf_fields *fields)
{
	return record->type == PERF_RECORD_LOST_SAMPLES && !fields->time &&
	       !record->misc;
}

/* Deinitialise @survey even after a failure. */
bool survey_take(struct survey *survey, struct perf_data *file, GError **error);
void survey_deinit(struct survey *survey);

/*
 * Parses one of the kernel's records, and returns the index of its event. -1 if it is
 * malformed, or of no known event.
 */
int survey_parse(const struct perf_data *data,
		 const struct perf_event_header *record,
		 struct perf_fields *fields);

/* Whether perf started a command, and followed only that. */
bool survey_is_of_command(const struct survey *survey);

/* The time at which @file was first mapped, or else that of the first record. */
uint64_t survey_first_mapped(const struct survey *survey,
			     const struct perf_file *file);

/* Whether different files were mapped from @path. */
bool survey_was_replaced(const struct survey *survey, const char *path);

#endif
