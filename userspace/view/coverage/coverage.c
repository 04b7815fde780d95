// SPDX-License-Identifier: GPL-2.0
/* Which code ran: the functions to show, and in what form. */
#include "view/coverage/coverage.h"

#include <inttypes.h>

#include "query/patterns.h"
#include "view/request.h"

static gboolean wants_assembly, wants_all, wants_samples;
static char *pattern;

const char *coverage_word(enum coverage_kind kind, enum coverage_state state)
{
	static const char *const words[][COVERAGE_STATES] = {
		[COVERAGE_BLOCKS] = { "not run", "unknown", "run",
				      "partly run" },
		[COVERAGE_SAMPLES] = { NULL, "not seen", "seen" },
		[COVERAGE_CALLS] = { "not called", "unknown", "called" },
	};

	return words[kind][state];
}

char *coverage_counts_text(enum coverage_kind kind,
			   const struct coverage_counts *counts)
{
	static const enum coverage_state order[] = { COVERAGE_RUN,
						     COVERAGE_PARTLY_RUN,
						     COVERAGE_NOT_RUN,
						     COVERAGE_UNKNOWN };
	GString *text = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
		const char *word = coverage_word(kind, order[i]);
		uint64_t count = counts->of[order[i]];

		if (word && (count || order[i] != COVERAGE_PARTLY_RUN))
			g_string_append_printf(text, "%s%" PRIu64 " %s",
					       i ? ", " : "", count, word);
	}
	return g_string_free(text, false);
}

const struct covered_block *coverage_row_block(const struct coverage_part *part,
					       const struct assembly_row *row)
{
	return coverage_block_in(part, row->address,
				 row->address + MAX(row->instruction->size, 1));
}

static bool is_marked(const struct coverage_function *function,
		      const bool *marks)
{
	for (size_t i = 0; i < function->parts->len; i++)
		if (marks[coverage_part(function, i)->function])
			return true;
	return marks[function->function];
}

static bool is_inlined_as(const struct model *model,
			  const struct coverage_section *section)
{
	const char *wanted = model_text(model, pattern);

	return section->inlined &&
	       (g_pattern_match_simple(wanted,
				       model_demangle(model, section->inlined,
						      false)) ||
		wanted == model_demangle(model, section->inlined, true));
}

static bool has_inlined(const struct model *model,
			const struct coverage_function *function)
{
	g_autoptr(GPtrArray) sections = coverage_sections(model, function);

	for (size_t i = 0; i < sections->len; i++)
		if (is_inlined_as(model, sections->pdata[i]))
			return true;
	return false;
}

static bool fail_to_find(const struct coverage *coverage, GError **error)
{
	static const char *const kinds[] = {
		[COVERAGE_BLOCKS] = "covered function",
		[COVERAGE_SAMPLES] = "function in the sampled code",
		[COVERAGE_CALLS] = "instrumented function",
	};
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *advice = NULL;

	for_each_pointer(const struct coverage_function, function,
			 coverage->functions)
		g_ptr_array_add(names,
				(char *)model_plain_name(coverage->model,
							 function->function));
	advice = names_suggest(pattern, names);
	return fail(error, "no %s is called '%s'%s", kinds[coverage->kind],
		    model_text(coverage->model, pattern),
		    *advice ? advice : "; 'sprofalyze coverage' lists them");
}

/* A function that has no code of its own is in those that it was inlined into. */
static bool choose(struct coverage_report *report, GPtrArray *chosen,
		   GError **error)
{
	const struct model *model = report->coverage->model;
	g_autofree bool *marks = g_new0(bool, model->functions->len);
	const GPtrArray *all = report->coverage->functions;

	if (pattern)
		pattern_mark_code(model, pattern, marks, NULL);
	for (size_t i = 0; i < all->len; i++)
		if (!pattern || is_marked(all->pdata[i], marks))
			g_ptr_array_add(chosen, all->pdata[i]);
	if (!pattern || chosen->len)
		return true;

	for (size_t i = 0; i < all->len; i++)
		if (has_inlined(model, all->pdata[i]))
			g_ptr_array_add(chosen, all->pdata[i]);
	report->inlined = is_inlined_as;
	return chosen->len || fail_to_find(report->coverage, error);
}

static void clear_entry(void *data)
{
	struct coverage_entry *entry = data;

	g_clear_pointer(&entry->sections, g_ptr_array_unref);
	g_clear_pointer(&entry->assemblies, g_ptr_array_unref);
}

static void add_listing(const struct coverage_report *report,
			struct coverage_entry *entry)
{
	const struct coverage_function *function = entry->function;
	const struct coverage_section *section =
		entry->sections->len ? entry->sections->pdata[0] : NULL;

	entry->no_source = listing_problem(report->request->model,
					   function->function,
					   section ? section->file : NULL);
	if (!entry->no_source && !wants_assembly)
		return;
	entry->assemblies = g_ptr_array_new_with_free_func(assembly_destroy);
	for_each_item(const struct coverage_part, part, function->parts)
		g_ptr_array_add(entry->assemblies,
				assembly_create(report->coverage->model,
						part->function,
						part->instructions));
}

/* Reading lines is slow, so the table of blocks does without. Samples need them. */
static bool needs_lines(const struct coverage_report *report)
{
	return report->listed || report->coverage->kind == COVERAGE_SAMPLES;
}

static void add_entry(struct coverage_report *report,
		      const struct coverage_function *function)
{
	const struct model *model = report->coverage->model;
	struct coverage_entry entry = {
		.function = function,
		.name = model_function_name(model, function->function),
		.object = model_object_name(model, function->function),
	};

	report->functions.of[function->state]++;
	coverage_count_blocks(function, &report->blocks);
	coverage_count_blocks(function, &entry.blocks);
	if (needs_lines(report))
		entry.sections = coverage_sections(model, function);
	for (size_t i = 0; entry.sections && i < entry.sections->len; i++) {
		const struct coverage_section *section =
			entry.sections->pdata[i];

		if (!section->inlined)
			coverage_count_lines(section, &entry.lines);
	}
	if (report->listed)
		add_listing(report, &entry);
	else
		g_clear_pointer(&entry.sections, g_ptr_array_unref);
	g_array_append_val(report->entries, entry);
}

/* What tests have missed comes first; of samples, what they have seen. */
static int shown_earlier(const void *a, const void *b, void *data)
{
	const struct coverage_entry *x = a, *y = b;
	const struct coverage *coverage = data;
	int by_state = x->function->state - y->function->state;
	int order = by_state;

	if (coverage->kind == COVERAGE_SAMPLES)
		order = -by_state ?:
				    heavier_first(x->lines.of[COVERAGE_RUN],
						  y->lines.of[COVERAGE_RUN]);
	else if (coverage->kind == COVERAGE_BLOCKS)
		order = heavier_first(x->blocks.of[COVERAGE_NOT_RUN],
				      y->blocks.of[COVERAGE_NOT_RUN]);
	return order ?: strcmp(x->name, y->name);
}

static void fill(struct coverage_report *report, const GPtrArray *chosen)
{
	g_autoptr(GPtrArray) files = NULL;

	for (size_t i = 0; i < chosen->len; i++)
		add_entry(report, chosen->pdata[i]);
	g_array_sort_with_data(report->entries, shown_earlier,
			       (void *)report->coverage);
	if (needs_lines(report))
		files = coverage_files(report->coverage->model, chosen);
	for (size_t i = 0; files && i < files->len; i++)
		coverage_count_lines(files->pdata[i], &report->lines);
}

static bool show(const struct request *request, const struct coverage *coverage,
		 GError **error)
{
	g_autoptr(GArray) entries = array_of(struct coverage_entry);
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	struct coverage_report report = {
		.request = request,
		.coverage = coverage,
		.entries = entries,
		.listed = (pattern || wants_assembly) &&
			  coverage->kind != COVERAGE_CALLS,
		.all = wants_all,
	};

	if (wants_assembly && coverage->kind == COVERAGE_CALLS)
		return fail(
			error,
			"a call profile knows functions, and no instructions; leave -a out");
	if (!choose(&report, chosen, error))
		return false;

	g_array_set_clear_func(entries, clear_entry);
	fill(&report, chosen);
	if (request->json) {
		coverage_print_json(&report);
	} else {
		coverage_print_summary(&report);
		if (!report.listed || entries->len > 1)
			coverage_print_table(&report);
		if (report.listed)
			coverage_print_listings(&report);
	}
	return true;
}

static bool run(const struct request *request, GError **error)
{
	struct coverage *coverage = coverage_measure(
		&(struct coverage_request){ request->model, request->selection,
					    wants_samples,
					    pattern || wants_all },
		error);
	bool ok = coverage && show(request, coverage, error);

	g_clear_pointer(&coverage, coverage_free);
	return ok;
}

static bool prepare(struct request *request, GError **error)
{
	request_want_coverage(request);
	if (!request_take_function(request, "coverage", error))
		return false;
	pattern = request->function;
	return true;
}

static const GOptionEntry options[] = {
	{ "assembly", 'a', 0, G_OPTION_ARG_NONE, &wants_assembly,
	  "List instructions, even if there is source", NULL },
	{ "all", 0, 0, G_OPTION_ARG_NONE, &wants_all,
	  "Fold nothing, and count the system's code too", NULL },
	{ "sampled", 0, 0, G_OPTION_ARG_NONE, &wants_samples,
	  "Go by samples, in a file that has blocks too", NULL },
	{}
};

const struct view coverage_view = {
	.name = "coverage",
	.summary = "which functions, blocks and lines ran",
	.operands = "[FUNCTION] [FILE...]",
	.examples =
		"  sprofalyze coverage                      each function, least tested first\n"
		"  sprofalyze coverage eventfd_write        its lines or instructions, marked\n"
		"  sprofalyze coverage -i a.out -i b.out    what either run reached\n"
		"  sprofalyze coverage -i profile.call.out  functions that were never called\n",
	.takes = VIEW_JSON | VIEW_CALLS,
	.options = options,
	.prepare = prepare,
	.run = run,
};
