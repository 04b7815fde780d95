// SPDX-License-Identifier: GPL-2.0
/*
 * lcov's trace file. It knows only run and not run, so whatever is unknown has no
 * record at all. A count of 1 means at least once, unless calls were counted.
 */
#include <inttypes.h>

#include "elf/sort.h"
#include "export/export.h"
#include "model/coverage_lines.h"
#include "model/folded.h"

/* Copies of one function, as from a header, are one to lcov. */
struct entry {
	uint64_t line;
	enum coverage_state state;
	uint64_t count;
};

struct record {
	const struct source_file *file;
	const struct coverage_sheet *sheet; /* NULL for calls */
	GTree *entries; /* by name */
};

struct tracer {
	const struct coverage *coverage;
	const struct model *model;
	FILE *out;
	GPtrArray *records;
	GHashTable *by_file;
	size_t unplaced; /* functions */
	uint32_t first_unplaced;
	size_t unknown; /* lines, or for calls functions */
};

static const char *const test_names[] = {
	[COVERAGE_BLOCKS] = "sprof_blocks",
	[COVERAGE_SAMPLES] = "sprof_seen_only",
	[COVERAGE_CALLS] = "sprof_calls",
};

static int compare_names(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

static void free_record(void *data)
{
	struct record *record = data;

	g_tree_unref(record->entries);
	g_free(record);
}

static struct record *get_record(struct tracer *tracer,
				 const struct source_file *file)
{
	struct record *record = g_hash_table_lookup(tracer->by_file, file);

	if (record)
		return record;
	record = g_new0(struct record, 1);
	record->file = file;
	record->entries = g_tree_new_full(compare_names, NULL, g_free, g_free);
	g_ptr_array_add(tracer->records, record);
	g_hash_table_insert(tracer->by_file, (void *)file, record);
	return record;
}

/* Mangled, as overloads must differ. The caller frees it. */
static char *entry_name(const struct model *model, uint32_t function)
{
	const char *raw = model_function(model, function)->raw_symbol;
	GString *name = g_string_new(*raw ? model_text(model, raw) :
					    model_plain_name(model, function));

	g_string_replace(name, ",", "\\x2c", 0);
	return g_string_free(name, false);
}

static void add_function(struct tracer *tracer,
			 const struct coverage_function *function)
{
	struct source_line place =
		coverage_place(tracer->model, function->function);
	g_autofree char *name = entry_name(tracer->model, function->function);
	struct entry *entry;
	GTree *entries;

	if (!place.file) {
		if (!tracer->unplaced++)
			tracer->first_unplaced = function->function;
		return;
	}
	entries = get_record(tracer, place.file)->entries;
	entry = g_tree_lookup(entries, name);
	if (!entry) {
		entry = g_new0(struct entry, 1);
		entry->line = place.number;
		g_tree_insert(entries, g_steal_pointer(&name), entry);
	}
	entry->state = MAX(entry->state, function->state);
	entry->count = MAX(entry->count + function->calls,
			   entry->state == COVERAGE_RUN);
}

/* genhtml 2 refuses a function that begins on a line with no record. */
static uint64_t first_record(const struct record *record, uint64_t number)
{
	for (size_t i = 0; record->sheet && i < record->sheet->lines->len;
	     i++) {
		const struct coverage_line *line =
			coverage_line(record->sheet, i);

		if (line->number >= number &&
		    coverage_line_state(line) != COVERAGE_UNKNOWN)
			return line->number;
	}
	return number;
}

/* Returns the entries, unknown ones too. */
static GArray *put_functions(const struct tracer *tracer,
			     const struct record *record)
{
	GArray *all = g_array_new(false, false, sizeof(struct entry));
	size_t found = 0, hit = 0;

	for (GTreeNode *node = g_tree_node_first(record->entries); node;
	     node = g_tree_node_next(node)) {
		const struct entry *entry = g_tree_node_value(node);
		const char *name = g_tree_node_key(node);

		g_array_append_vals(all, entry, 1);
		if (entry->state == COVERAGE_UNKNOWN)
			continue;
		fprintf(tracer->out, "FN:%" PRIu64 ",%s\nFNDA:%" PRIu64 ",%s\n",
			first_record(record, entry->line), name, entry->count,
			name);
		found++;
		hit += !!entry->count;
	}
	fprintf(tracer->out, "FNF:%zu\nFNH:%zu\n", found, hit);
	return all;
}

/* A line's blocks pass for its branches: nothing else can show it partly run. */
static void put_blocks(const struct tracer *tracer,
		       const struct coverage_sheet *sheet)
{
	size_t found = 0, hit = 0;

	for (size_t i = 0; i < sheet->lines->len; i++) {
		const struct coverage_line *line = coverage_line(sheet, i);
		const GByteArray *states = line->states;

		for (size_t j = 0; states->len > 1 && j < states->len; j++) {
			bool run = states->data[j] == COVERAGE_RUN;

			if (states->data[j] == COVERAGE_UNKNOWN ||
			    coverage_line_state(line) == COVERAGE_UNKNOWN)
				continue;
			fprintf(tracer->out, "BRDA:%" PRIu64 ",0,%zu,%d\n",
				line->number, j, run);
			found++;
			hit += run;
		}
	}
	fprintf(tracer->out, "BRF:%zu\nBRH:%zu\n", found, hit);
}

static void list_lines(const struct coverage_sheet *sheet, GArray *lines)
{
	g_array_set_size(lines, 0);
	for (size_t i = 0; i < sheet->lines->len; i++) {
		const struct coverage_line *line = coverage_line(sheet, i);
		enum coverage_state state =
			MIN(coverage_line_state(line), COVERAGE_RUN);
		struct entry entry = { line->number, state,
				       state == COVERAGE_RUN };

		g_array_append_val(lines, entry);
	}
}

/* Several functions may begin on one line, as a template's do. */
static void put_lines(struct tracer *tracer, GArray *lines)
{
	struct entry *all = (void *)lines->data;
	size_t found = 0, hit = 0;

	sort_by_key(lines);
	for (size_t i = 0; i < lines->len; i++) {
		if (i + 1 < lines->len && all[i + 1].line == all[i].line) {
			all[i + 1].state = MAX(all[i + 1].state, all[i].state);
			all[i + 1].count += all[i].count;
		} else if (all[i].state == COVERAGE_UNKNOWN) {
			tracer->unknown++;
		} else {
			fprintf(tracer->out, "DA:%" PRIu64 ",%" PRIu64 "\n",
				all[i].line, all[i].count);
			found++;
			hit += !!all[i].count;
		}
	}
	fprintf(tracer->out, "LF:%zu\nLH:%zu\n", found, hit);
}

static void put_record(struct tracer *tracer, const struct record *record,
		       const char *path)
{
	g_autoptr(GArray) lines = NULL;

	fprintf(tracer->out, "TN:%s\nSF:%s\n",
		test_names[tracer->coverage->kind], path);
	lines = put_functions(tracer, record);
	if (tracer->coverage->kind == COVERAGE_BLOCKS && record->sheet)
		put_blocks(tracer, record->sheet);
	if (record->sheet)
		list_lines(record->sheet, lines);
	put_lines(tracer, lines);
	fputs("end_of_record\n", tracer->out);
}

/* NULL if it is not found, or a line of text cannot name it. The caller frees it. */
static char *path_of(const struct listings *listings,
		     const struct source_file *file)
{
	g_autofree char *found = listing_path(listings, file);
	g_autofree char *path = found ? realpath(found, NULL) : NULL;

	for (const char *at = path; at && *at; at++)
		if (g_ascii_iscntrl(*at))
			return NULL;
	return g_steal_pointer(&path);
}

/* genhtml would add up the lines of the two. */
static void check_namesake(const struct tracer *tracer, GHashTable *taken,
			   const struct source_file *file, const char *path)
{
	const struct source_file *other = g_hash_table_lookup(taken, path);

	if (other && strcmp(other->path, file->path))
		model_warn(
			tracer->model,
			"%s and %s were both found as %s, so its lines may be wrong; -s takes the top of the source tree",
			other->path, file->path,
			model_text(tracer->model, path));
	g_hash_table_insert(taken, g_strdup(path), (void *)file);
}

/* genhtml stops at a source file that it cannot read. */
static bool put_records(struct tracer *tracer, const struct listings *listings,
			GError **error)
{
	g_autoptr(GHashTable) taken =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const char *example = NULL;
	size_t missing = 0;

	for (size_t i = 0; i < tracer->records->len; i++) {
		const struct record *record = tracer->records->pdata[i];
		g_autofree char *path = path_of(listings, record->file);

		if (path) {
			check_namesake(tracer, taken, record->file, path);
			put_record(tracer, record, path);
		} else if (!missing++) {
			example = record->file->path;
		}
	}
	if (missing == tracer->records->len)
		return fail(
			error,
			"no source file was found, such as %s; -s takes a folder that has them",
			example);
	if (missing)
		model_warn(
			tracer->model,
			"source files that were not found are left out: %zu of %u, such as %s; -s takes a folder that has them",
			missing, tracer->records->len, example);
	return true;
}

static bool check_places(const struct tracer *tracer, GError **error)
{
	const struct model *model = tracer->model;
	uint32_t function = tracer->first_unplaced;
	const char *reason;

	if (!tracer->unplaced)
		return tracer->records->len ||
		       fail(error,
			    "no function ran, so there is none to export");
	reason = source_take_problem(model,
				     model_function(model, function)->object);
	if (!tracer->records->len)
		return fail(error,
			    "lcov needs source lines, and %s has none: %s",
			    model_object_name(model, function),
			    reason ?: "no debug information covers this code");
	/* A sampled program always has start-up code with none. */
	if (reason || tracer->coverage->kind != COVERAGE_SAMPLES)
		model_warn(
			model,
			"functions with no source lines are left out: %zu, such as %s in %s%s%s",
			tracer->unplaced, model_function_name(model, function),
			model_object_name(model, function), reason ? ": " : "",
			reason ?: "");
	return true;
}

static void warn_of_omissions(const struct tracer *tracer)
{
	if (tracer->coverage->left_out)
		model_warn(
			tracer->model,
			"functions that come with the system are left out: %zu; --all exports them",
			tracer->coverage->left_out);
	if (tracer->coverage->kind == COVERAGE_SAMPLES)
		model_warn(
			tracer->model,
			"samples cannot show that a line did not run, so only those seen are exported; genhtml will say 100%%, which measures nothing");
	else if (tracer->unknown)
		model_warn(
			tracer->model,
			"lines that may or may not have run are left out, as lcov has no such state: %zu",
			tracer->unknown);
}

/* A run of shared code may be any of its functions', so lcov can say nothing. */
static GPtrArray *without_folded(const struct coverage *coverage)
{
	const struct model *model = coverage->model;
	GPtrArray *kept = g_ptr_array_new();
	uint32_t example = 0;

	for (size_t i = 0; i < coverage->functions->len; i++) {
		struct coverage_function *function =
			coverage->functions->pdata[i];
		g_auto(GStrv) symbols =
			folded_symbols(model, function->function);

		if (symbols[1])
			example = function->function;
		else
			g_ptr_array_add(kept, function);
	}
	if (example)
		model_warn(
			model,
			"code that several functions share is left out: %u, such as %s; link without --icf to cover it",
			coverage->functions->len - kept->len,
			model_function_name(model, example));
	return kept;
}

static bool write_lcov(const struct coverage *coverage,
		       const struct listings *listings, FILE *out,
		       GError **error)
{
	g_autoptr(GPtrArray) records =
		g_ptr_array_new_with_free_func(free_record);
	g_autoptr(GHashTable) by_file = g_hash_table_new(NULL, NULL);
	struct tracer tracer = { coverage, coverage->model, out, records,
				 .by_file = by_file };
	g_autoptr(GPtrArray) sheets = NULL, functions = NULL;

	if (coverage->mixed)
		return fail(
			error,
			"the lines of several builds of %s do not merge; give the files of one, or pick its processes with --pid",
			coverage->mixed);

	functions = without_folded(coverage);
	sheets = coverage_files(coverage->model, functions);
	for (size_t i = 0; i < sheets->len; i++) {
		const struct coverage_sheet *sheet = sheets->pdata[i];

		get_record(&tracer, sheet->file)->sheet = sheet;
	}
	for (size_t i = 0; i < functions->len; i++)
		add_function(&tracer, functions->pdata[i]);
	if (!check_places(&tracer, error) ||
	    !put_records(&tracer, listings, error))
		return false;
	warn_of_omissions(&tracer);
	return true;
}

const struct exporter lcov_exporter = { .name = "lcov", .cover = write_lcov };
