// SPDX-License-Identifier: GPL-2.0
/*
 * lcov's trace file. It knows only run and not run, so whatever is unknown has no
 * record at all. A count of 1 means at least once, unless calls were counted.
 */
#include <inttypes.h>

#include "base/sort.h"
#include "coverage/by_line.h"
#include "export/export.h"
#include "model/icf.h"

/* Copies of one function, as from a header, are one to lcov. */
struct entry {
	uint64_t line;
	enum coverage_state state;
	uint64_t count;
	const char *name; /* NULL if this is a line */
};

struct record {
	const struct source_file *file;
	const struct coverage_section *section; /* NULL for calls */
	GTree *entries; /* by name */
};

struct writer {
	const struct coverage *coverage;
	const struct model *model;
	FILE *out;
	GPtrArray *records;
	GHashTable *by_file;
	size_t unplaced; /* functions */
	uint32_t first_unplaced;
	size_t generated; /* those of them that a JIT compiled */
	size_t unknown; /* lines, or for calls functions */
	size_t overlaid; /* functions; see drop_overlaid() */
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

static struct record *get_record(struct writer *writer,
				 const struct source_file *file)
{
	struct record *record = g_hash_table_lookup(writer->by_file, file);

	if (record)
		return record;
	record = g_new0(struct record, 1);
	record->file = file;
	record->entries = g_tree_new_full(compare_names, NULL, g_free, g_free);
	g_ptr_array_add(writer->records, record);
	g_hash_table_insert(writer->by_file, (void *)file, record);
	return record;
}

/* @symbol is mangled, as overloads must differ. */
static struct entry *get_entry(struct writer *writer, struct source_line place,
			       const char *symbol)
{
	GTree *entries = get_record(writer, place.file)->entries;
	g_autoptr(GString) name = g_string_new(symbol);
	struct entry *entry;

	g_string_replace(name, ",", "\\x2c", 0);
	entry = g_tree_lookup(entries, name->str);
	if (!entry) {
		entry = g_new0(struct entry, 1);
		entry->line = place.number;
		entry->name = g_strdup(name->str);
		g_tree_insert(entries, (char *)entry->name, entry);
	}
	return entry;
}

static void add_state(struct entry *entry, enum coverage_state state,
		      uint64_t count)
{
	entry->state = MAX(entry->state, MIN(state, COVERAGE_RUN));
	entry->count = MAX(entry->count + count, entry->state == COVERAGE_RUN);
}

static void add_function(struct writer *writer,
			 const struct coverage_function *function)
{
	const struct model *model = writer->model;
	struct source_line place = coverage_place(model, function->function);
	const char *raw = model_function(model, function->function)->raw_symbol;

	if (!place.file) {
		if (!writer->unplaced++)
			writer->first_unplaced = function->function;
		writer->generated +=
			!strcmp(model_object_name(model, function->function),
				MODEL_JIT);
		return;
	}
	add_state(get_entry(writer, place,
			    *raw ? model_text(model, raw) :
				   model_plain_name(model, function->function)),
		  function->state, function->calls);
}

/* With no entry, an inlined function's lines would pass for those of the one above it. */
static void add_inlined(struct writer *writer,
			const struct coverage_function *function)
{
	g_autoptr(GPtrArray) sections =
		coverage_sections(writer->model, function);

	for_each_pointer(const struct coverage_section, section, sections) {
		struct source_line place = { section->file, section->first };
		struct entry *entry;

		if (!section->inlined)
			continue;
		entry = get_entry(writer, place,
				  model_text(writer->model, section->inlined));
		for_each_item(const struct coverage_line, line, section->lines)
			if (entry->line == place.number)
				add_state(entry, coverage_line_state(line), 0);
	}
}

static GArray *list_functions(const struct record *record)
{
	GArray *functions = array_of(struct entry);

	for (GTreeNode *node = g_tree_node_first(record->entries); node;
	     node = g_tree_node_next(node))
		g_array_append_vals(functions, g_tree_node_value(node), 1);
	sort_by_key(functions);
	return functions;
}

static struct entry *line_at(GArray *lines, uint64_t number)
{
	size_t rank = array_rank(lines, number);
	struct entry fresh = { .line = number };

	if (!rank ||
	    g_array_index(lines, struct entry, rank - 1).line != number)
		g_array_insert_val(lines, rank++, fresh);
	return &g_array_index(lines, struct entry, rank - 1);
}

/*
 * By number. As in gcov's files, the line that declares a function has its count, though
 * its code may begin lower down: genhtml 2 refuses a function on a line with no record.
 * Several functions may begin on one line, as a template's do.
 */
static GArray *list_lines(const struct record *record, const GArray *functions)
{
	GArray *lines = array_of(struct entry);

	for_each_item(const struct entry, function, functions)
		add_state(line_at(lines, function->line), function->state,
			  function->count);
	if (!record->section)
		return lines;
	for_each_item(const struct coverage_line, line, record->section->lines)
		add_state(line_at(lines, line->number),
			  coverage_line_state(line), 0);
	return lines;
}

static bool any_ran(GArray *entries, uint64_t from, uint64_t until)
{
	const struct entry *all = (const void *)entries->data;

	for (size_t i = array_rank(entries, from - 1);
	     i < entries->len && all[i].line < until; i++)
		if (all[i].count)
			return true;
	return false;
}

/*
 * genhtml 2 takes a function to reach down to the next, and refuses one that did not run
 * if a line there did, as #line can bring about. Such a function becomes unknown, and so
 * does one whose first line is. Functions that begin on one line are one to genhtml.
 */
static void drop_overlaid(struct writer *writer, GArray *functions,
			  GArray *lines)
{
	uint64_t next = UINT64_MAX, until = UINT64_MAX;

	for (size_t i = functions->len; i--;) {
		struct entry *entry =
			&g_array_index(functions, struct entry, i);

		if (entry->line != next)
			until = next;
		if (entry->state == COVERAGE_NOT_RUN &&
		    !any_ran(functions, entry->line, entry->line + 1) &&
		    (any_ran(lines, entry->line, until) ||
		     line_at(lines, entry->line)->state == COVERAGE_UNKNOWN)) {
			entry->state = COVERAGE_UNKNOWN;
			writer->overlaid++;
		}
		if (entry->state != COVERAGE_UNKNOWN)
			next = entry->line;
	}
}

static void put_functions(const struct writer *writer, const GArray *functions)
{
	size_t found = 0, hit = 0;

	for_each_item(const struct entry, entry, functions) {
		if (entry->state == COVERAGE_UNKNOWN)
			continue;
		fprintf(writer->out, "FN:%" PRIu64 ",%s\nFNDA:%" PRIu64 ",%s\n",
			entry->line, entry->name, entry->count, entry->name);
		found++;
		hit += !!entry->count;
	}
	fprintf(writer->out, "FNF:%zu\nFNH:%zu\n", found, hit);
}

/* A line's blocks pass for its branches: nothing else can show it partly run. */
static void put_blocks(const struct writer *writer,
		       const struct coverage_section *section, GArray *lines)
{
	size_t found = 0, hit = 0;

	for_each_item(const struct coverage_line, line, section->lines) {
		const GByteArray *states = line->states;
		enum coverage_state state =
			MIN(coverage_line_state(line), COVERAGE_RUN);

		/* genhtml 2 refuses branches that contradict their line's count. */
		if (state == COVERAGE_UNKNOWN ||
		    state != line_at(lines, line->number)->state)
			continue;
		for (size_t j = 0; states->len > 1 && j < states->len; j++) {
			bool run = states->data[j] == COVERAGE_RUN;

			if (states->data[j] == COVERAGE_UNKNOWN)
				continue;
			fprintf(writer->out, "BRDA:%" PRIu64 ",0,%zu,%d\n",
				line->number, j, run);
			found++;
			hit += run;
		}
	}
	fprintf(writer->out, "BRF:%zu\nBRH:%zu\n", found, hit);
}

static void put_lines(struct writer *writer, const GArray *lines)
{
	size_t found = 0, hit = 0;

	for_each_item(const struct entry, entry, lines) {
		if (entry->state == COVERAGE_UNKNOWN) {
			writer->unknown++;
			continue;
		}
		fprintf(writer->out, "DA:%" PRIu64 ",%" PRIu64 "\n",
			entry->line, entry->count);
		found++;
		hit += !!entry->count;
	}
	fprintf(writer->out, "LF:%zu\nLH:%zu\n", found, hit);
}

static void put_record(struct writer *writer, const struct record *record,
		       const char *path)
{
	g_autoptr(GArray) functions = list_functions(record);
	g_autoptr(GArray) lines = list_lines(record, functions);

	if (!lines->len)
		return;
	drop_overlaid(writer, functions, lines);
	fprintf(writer->out, "TN:%s\nSF:%s\n",
		test_names[writer->coverage->kind], path);
	put_functions(writer, functions);
	if (writer->coverage->kind == COVERAGE_BLOCKS && record->section)
		put_blocks(writer, record->section, lines);
	put_lines(writer, lines);
	fputs("end_of_record\n", writer->out);
}

/* NULL if it is not found, or a line of text cannot name it. The caller frees it. */
static char *path_of(const struct model *model, const struct source_file *file)
{
	g_autofree char *found = listing_path(model, file);
	g_autofree char *path = found ? realpath(found, NULL) : NULL;

	for (const char *at = path; at && *at; at++)
		if (g_ascii_iscntrl(*at))
			return NULL;
	return g_steal_pointer(&path);
}

/* genhtml would add up the lines of the two. */
static void check_namesake(const struct writer *writer, GHashTable *taken,
			   const struct source_file *file, const char *path)
{
	const struct source_file *other = g_hash_table_lookup(taken, path);

	if (other && strcmp(other->path, file->path))
		model_warn(
			writer->model,
			"%s and %s were both found as %s, so its lines may be wrong; -s takes the top of the source tree",
			other->path, file->path,
			model_text(writer->model, path));
	g_hash_table_insert(taken, g_strdup(path), (void *)file);
}

/* genhtml stops at a source file that it cannot read. */
static bool put_records(struct writer *writer, GError **error)
{
	g_autoptr(GHashTable) taken = string_table();
	const char *example = NULL;
	size_t missing = 0;

	for_each_pointer(const struct record, record, writer->records) {
		g_autofree char *path = path_of(writer->model, record->file);

		if (path) {
			check_namesake(writer, taken, record->file, path);
			put_record(writer, record, path);
		} else if (!missing++) {
			example = record->file->path;
		}
	}
	if (missing == writer->records->len)
		return fail(
			error,
			"no source file was found, such as %s; -s takes a folder that has them",
			example);
	if (missing)
		model_warn(
			writer->model,
			"source files that were not found are left out: %zu of %u, such as %s; -s takes a folder that has them",
			missing, writer->records->len, example);
	return true;
}

static bool check_places(const struct writer *writer, GError **error)
{
	const struct model *model = writer->model;
	uint32_t function = writer->first_unplaced;
	const char *reason;

	if (!writer->unplaced)
		return writer->records->len ||
		       fail(error,
			    "no function ran, so there is none to export");
	reason = source_take_problem(model,
				     model_function(model, function)->object);
	if (!writer->records->len)
		return fail(error,
			    "lcov needs source lines, and %s has none: %s",
			    model_object_name(model, function),
			    reason ?: "no debug information covers this code");
	/* A sampled program always has start-up code with none. */
	if (reason || writer->coverage->kind != COVERAGE_SAMPLES)
		model_warn(
			model,
			"functions with no source lines are left out: %zu, such as %s in %s%s%s",
			writer->unplaced, model_function_name(model, function),
			model_object_name(model, function), reason ? ": " : "",
			reason ?: "");
	return true;
}

static void warn_of_omissions(const struct writer *writer)
{
	if (writer->coverage->left_out)
		model_warn(
			writer->model,
			"functions that come with the system are left out: %zu; --all exports them",
			writer->coverage->left_out);
	if (writer->generated)
		model_warn(
			writer->model,
			"functions that a JIT compiled are left out: %zu; 'sprofalyze lines' shows their lines",
			writer->generated);
	if (writer->overlaid)
		model_warn(
			writer->model,
			"functions that did not run are left out where their lines are not theirs alone: %zu",
			writer->overlaid);
	if (writer->coverage->kind == COVERAGE_SAMPLES)
		model_warn(
			writer->model,
			"samples cannot show that a line did not run, so only those seen are exported; genhtml will say 100%%, which measures nothing");
	else if (writer->unknown)
		model_warn(
			writer->model,
			"lines that may or may not have run are left out, as lcov has no such state: %zu",
			writer->unknown);
}

/* A run of shared code may be any of its functions', so lcov can say nothing. */
static GPtrArray *without_folded(const struct coverage *coverage)
{
	const struct model *model = coverage->model;
	GPtrArray *kept = g_ptr_array_new();
	uint32_t example = 0;

	for_each_pointer(struct coverage_function, function,
			 coverage->functions) {
		g_auto(GStrv) symbols = icf_symbols(model, function->function);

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

static bool write_lcov(const struct coverage *coverage, FILE *out,
		       GError **error)
{
	g_autoptr(GPtrArray) records =
		g_ptr_array_new_with_free_func(free_record);
	g_autoptr(GHashTable) by_file = g_hash_table_new(NULL, NULL);
	struct writer writer = { coverage, coverage->model, out, records,
				 .by_file = by_file };
	g_autoptr(GPtrArray) sections = NULL, functions = NULL;

	if (coverage->mixed)
		return fail(
			error,
			"the lines of several builds of %s do not merge; give the files of one, or pick its processes with --pid",
			coverage->mixed);

	functions = without_folded(coverage);
	sections = coverage_files(coverage->model, functions);
	for_each_pointer(const struct coverage_section, section, sections)
		get_record(&writer, section->file)->section = section;
	for (size_t i = 0; i < functions->len; i++)
		add_function(&writer, functions->pdata[i]);
	for (size_t i = 0;
	     coverage->kind == COVERAGE_BLOCKS && i < functions->len; i++)
		add_inlined(&writer, functions->pdata[i]);
	if (!check_places(&writer, error) || !put_records(&writer, error))
		return false;
	warn_of_omissions(&writer);
	return true;
}

const struct exporter lcov_exporter = { .name = "lcov", .cover = write_lcov };
