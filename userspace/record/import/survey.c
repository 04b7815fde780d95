// SPDX-License-Identifier: GPL-2.0
#include "record/import/survey.h"

#include <inttypes.h>

#include "base/sort.h"

/* A later time, in some 146 years, is damage. */
#define MAX_TIME (1ULL << 62)

#define MAX_PIDS 1024

int survey_parse(const struct perf_data *data,
		 const struct perf_event_header *record,
		 struct perf_fields *fields)
{
	int event = perf_data_event_of(data, record);

	if (event < 0 ||
	    !perf_parse(perf_data_attr(data, event), record, fields) ||
	    fields->time >= MAX_TIME)
		return -1;
	return event;
}

struct version {
	uint64_t inode, generation;
	bool replaced;
};

static char *key_of(const struct perf_file *file)
{
	return g_strdup_printf("%" PRIx64 " %" PRIx64 " %s", file->inode,
			       file->generation, file->path);
}

/* A mapping that perf read from /proc has no generation. */
static void add_version(struct survey *survey, const struct perf_file *file)
{
	struct version *known =
		g_hash_table_lookup(survey->versions, file->path);

	if (!known) {
		known = g_new0(struct version, 1);
		known->inode = file->inode;
		g_hash_table_insert(survey->versions, g_strdup(file->path),
				    known);
	}
	known->generation = known->generation ?: file->generation;
	known->replaced |=
		known->inode != file->inode ||
		(file->generation && known->generation != file->generation);
}

static void add_file(struct survey *survey, const struct perf_file *file,
		     uint64_t time)
{
	char *key = key_of(file);
	void *known;

	if (g_hash_table_lookup_extended(survey->first_mapped, key, NULL,
					 &known))
		time = MIN(time, (uintptr_t)known);
	g_hash_table_insert(survey->first_mapped, key, (void *)time);
	add_version(survey, file);
}

static void add_mapping(struct survey *survey,
			const struct perf_event_header *record,
			struct perf_fields *fields)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct kernel_code code;
	struct perf_mmap mmap;

	if (!decoder_parse_mmap(fields, *record, &mmap))
		return;
	if (mode == PERF_RECORD_MISC_KERNEL) {
		code = (struct kernel_code){ mmap.start, mmap.length,
					     mmap.offset,
					     g_strdup(mmap.file.path),
					     build_id_of(&mmap.file) };
		g_array_append_val(survey->kernel_maps, code);
	} else if (mmap.prot) {
		add_file(survey, &mmap.file, mmap.time);
	}
}

static void add_targets(struct survey *survey, struct cursor c)
{
	cursor_take(&c, sizeof(uint64_t)); /* their number */
	while (survey->pids->len < MAX_PIDS) {
		uint32_t pid = cursor_uint(&c, sizeof(uint64_t));

		if (!cursor_take(&c, sizeof(((struct sprof_task *)0)->comm)))
			return;
		if (pid == UINT32_MAX)
			survey->system_wide = true;
		else
			g_array_append_val(survey->pids, pid);
	}
}

static void add_generated(struct survey *survey, struct cursor c)
{
	struct kernel_code code = { .start = cursor_uint(&c, 8) };

	code.size = cursor_uint(&c, 4);
	cursor_take(&c, 4); /* its kind, and whether it comes or goes */
	code.name = g_strdup(cursor_string(&c));
	g_array_append_val(survey->generated, code);
}

static void take(void *context, const struct perf_event_header *record)
{
	struct survey *survey = context;
	struct perf_fields fields;
	int event;

	survey->records[MIN(record->type, SURVEY_TYPES - 1)]++;
	if (record->type == PERF_DATA_THREAD_MAP)
		add_targets(survey, perf_record_body(record));
	if (record->type >= PERF_DATA_ATTR)
		return;
	event = survey_parse(survey->file, record, &fields);
	if (event < 0)
		return;
	if (fields.time) {
		survey->first = MIN(survey->first ?: fields.time, fields.time);
		survey->last = MAX(survey->last, fields.time);
	}
	if (fields.cpu < UNITS_MAX_CPUS)
		survey->nr_cpus = MAX(survey->nr_cpus, fields.cpu + 1);
	survey->has_loss_totals |= is_loss_total(record, &fields);
	if (record->type == PERF_RECORD_SAMPLE)
		survey->samples[event]++;
	else if (record->type == PERF_RECORD_KSYMBOL)
		add_generated(survey, fields.body);
	else if (record->type == PERF_RECORD_MMAP ||
		 record->type == PERF_RECORD_MMAP2)
		add_mapping(survey, record, &fields);
}

bool survey_is_of_command(const struct survey *survey)
{
	for_each_item(struct perf_data_event, event, survey->file->events)
		if (event->attr.enable_on_exec)
			return !survey->system_wide;
	return false;
}

uint64_t survey_first_mapped(const struct survey *survey,
			     const struct perf_file *file)
{
	g_autofree char *key = key_of(file);

	return (uintptr_t)g_hash_table_lookup(survey->first_mapped, key) ?:
		       survey->first;
}

bool survey_was_replaced(const struct survey *survey, const char *path)
{
	const struct version *known =
		g_hash_table_lookup(survey->versions, path);

	return known && known->replaced;
}

static void clear_code(void *code)
{
	g_free(((struct kernel_code *)code)->name);
}

static GArray *code_list(void)
{
	GArray *list = g_array_new(false, false, sizeof(struct kernel_code));

	g_array_set_clear_func(list, clear_code);
	return list;
}

bool survey_take(struct survey *survey, struct perf_data *file, GError **error)
{
	*survey = (struct survey){
		.file = file,
		.nr_cpus = 1,
		.pids = g_array_new(false, false, sizeof(uint32_t)),
		.kernel_maps = code_list(),
		.generated = code_list(),
		.first_mapped = g_hash_table_new_full(g_str_hash, g_str_equal,
						      g_free, NULL),
		.versions = g_hash_table_new_full(g_str_hash, g_str_equal,
						  g_free, g_free),
	};
	return perf_data_read(file, take, survey, error);
}

void survey_deinit(struct survey *survey)
{
	g_array_unref(survey->kernel_maps);
	g_array_unref(survey->generated);
	g_array_unref(survey->pids);
	g_hash_table_unref(survey->first_mapped);
	g_hash_table_unref(survey->versions);
}
