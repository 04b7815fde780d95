// SPDX-License-Identifier: GPL-2.0
/* Functions, line by line or instruction by instruction: which, and in what form. */
#include "view/annotate.h"

#include "query/patterns.h"
#include "view/request.h"

#define DEFAULT_CONTEXT 5

static gboolean wants_assembly, wants_relative;
static uint32_t context = DEFAULT_CONTEXT;
static char *pattern;

/* By function. Instructions know no inlining, so with -a neither does this. */
static struct share *weigh_functions(const struct selection *selection)
{
	const struct model *model = selection->model;
	struct share *weights = g_new0(struct share, model->functions->len);
	struct shares *shares = shares_create(selection);

	for (uint32_t i = 1; i < model->frames->len; i++)
		shares_add(shares, i, &weights[model_frame(model, i)->function],
			   true);
	shares_finish(shares, wants_assembly);
	return weights;
}

/* An inlined function's instructions are in those that it was inlined into. */
static void mark_hosts(const struct model *model, bool *marks)
{
	for (uint32_t i = 1; i < model->stacks->len; i++)
		if (marks[model_leaf(model, i)])
			marks[model_leaf(model, shares_real_stack(model, i))] =
				true;
	for (uint32_t i = 1; i < model->functions->len; i++)
		marks[i] &= !model_is_inlined(model, i);
}

static bool *mark_named(const struct model *model, GError **error)
{
	bool *marks = pattern_mark_functions(model, pattern, error);

	if (marks && wants_assembly)
		mark_hosts(model, marks);
	return marks;
}

static int hotter(const void *a, const void *b)
{
	const struct annotate_entry *x = a, *y = b;

	return heavier_first(x->share.self, y->share.self) ?:
		       heavier_first(x->share.total, y->share.total);
}

/* Unless -p was given, those named are shown however small, as is the hottest. */
static bool is_shown(const struct request *request,
		     const struct annotate_entry *entry, bool hottest)
{
	if (!request->min_percent_given && (pattern || hottest))
		return true;
	return percent_of(pattern ? entry->share.total : entry->share.self,
			  request->selection->weight) >= request->min_percent;
}

static void cut_off(struct annotate_report *report)
{
	struct annotate_entry *entries = (void *)report->entries->data;
	size_t kept = 0;

	for (size_t i = 0; i < report->entries->len; i++)
		if (is_shown(report->request, &entries[i], !i))
			entries[kept++] = entries[i];
	report->left_out = report->entries->len - kept;
	g_array_set_size(report->entries, kept);
}

static bool choose(struct annotate_report *report, GError **error)
{
	const struct selection *selection = report->request->selection;
	const struct model *model = selection->model;
	g_autofree struct share *weights = weigh_functions(selection);
	g_autofree bool *named = pattern ? mark_named(model, error) : NULL;
	bool wchan = false;

	if (pattern && !named)
		return false;
	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct annotate_entry entry = { .function = i,
						.share = weights[i] };

		if (model_function(model, i)->kind == MODEL_FUNCTION_MARKER ||
		    !(named ? named[i] && entry.share.total : entry.share.self))
			continue;
		if (named && model_is_wchan(model, i))
			wchan = true;
		else
			g_array_append_val(report->entries, entry);
	}
	if (wchan && !report->entries->len)
		return fail(
			error,
			"perf events gave only the name of '%s', and no place in it; try 'sprofalyze callers'",
			model_text(model, pattern));
	if (pattern && !report->entries->len)
		return fail(
			error,
			"none of the selected samples is in code called '%s'%s%s",
			model_text(model, pattern),
			filter_narrows(selection->filter) ?
				"; try without filters" :
				"",
			selection->waits_left_out ?
				"; --wall counts waits too" :
				"");
	g_array_sort(report->entries, hotter);
	cut_off(report);
	return true;
}

static bool needs_assembly(const struct model *model,
			   const struct annotate_entry *entry)
{
	if (model_is_script(model, entry->function))
		return false;
	return wants_assembly ||
	       (entry->no_source && !model_is_inlined(model, entry->function));
}

/* NULL if some of its text can be shown. */
static const char *why_no_source(const struct annotate_report *report,
				 const struct annotation *annotation)
{
	const struct source_file *file = NULL;

	for (size_t i = annotation->blocks->len; i--;) {
		const struct annotation_block *block =
			annotation->blocks->pdata[i];

		file = block->file;
		if (!block->inlined &&
		    listing_length(report->request->model, file))
			return NULL;
	}
	return listing_problem(report->request->model, annotation->function,
			       file);
}

static GPtrArray *add_sources(struct annotate_report *report)
{
	g_autoptr(GArray) functions = array_of(uint32_t);
	struct annotate_entry *entries = (void *)report->entries->data;
	GPtrArray *all;

	for (size_t i = 0; i < report->entries->len; i++)
		g_array_append_val(functions, entries[i].function);
	all = annotations_create(report->request->selection, functions);
	for (size_t i = 0; i < all->len; i++) {
		entries[i].no_source = why_no_source(report, all->pdata[i]);
		entries[i].annotation =
			wants_assembly && needs_assembly(report->request->model,
							 &entries[i]) ?
				NULL :
				all->pdata[i];
	}
	return all;
}

static GPtrArray *add_assemblies(struct annotate_report *report)
{
	g_autoptr(GArray) functions = array_of(uint32_t);
	struct annotate_entry *entries = (void *)report->entries->data;
	const struct model *model = report->request->model;
	GPtrArray *all;

	for (size_t i = 0; i < report->entries->len; i++)
		if (needs_assembly(model, &entries[i]))
			g_array_append_val(functions, entries[i].function);
	all = assemblies_create(report->request->selection, functions);
	for (size_t i = 0, next = 0; i < report->entries->len; i++)
		if (needs_assembly(model, &entries[i]))
			entries[i].assembly = all->pdata[next++];
	return all;
}

/* A stripped file's functions may have names in its debug file. */
static const char *source_name(const struct model *model, uint32_t number)
{
	bool unnamed = model_function(model, number)->kind ==
		       MODEL_FUNCTION_UNNAMED;
	const struct source_step *step = unnamed ? source_entry(model, number) :
						   NULL;

	return step ? source_symbol_name(model, step->raw_symbol) : NULL;
}

static bool run(const struct request *request, GError **error)
{
	g_autoptr(GArray) entries = array_of(struct annotate_entry);
	struct annotate_report report = { .request = request,
					  .entries = entries,
					  .relative = wants_relative,
					  .context = context };
	g_autoptr(GPtrArray) annotations = NULL, assemblies = NULL;

	if (!choose(&report, error))
		return false;

	source_include_kernel(request->model);
	report.ratios = ratios_create(request->selection);
	annotations = add_sources(&report);
	assemblies = add_assemblies(&report);
	for_each_item(struct annotate_entry, entry, entries)
		entry->source_name =
			source_name(request->model, entry->function);
	if (request->json)
		annotate_print_json(&report);
	else
		annotate_print_text(&report);
	ratios_destroy(report.ratios);
	return true;
}

static bool prepare(struct request *request, GError **error)
{
	if (!request_take_function(request, "annotate", error))
		return false;
	pattern = request->function;
	return true;
}

static gboolean parse_context(const char *option, const char *value, void *data,
			      GError **error)
{
	guint64 rows = UINT32_MAX;

	if (strcmp(value, "all") &&
	    !g_ascii_string_to_unsigned(value, 10, 0, UINT32_MAX, &rows, NULL))
		return fail(error, "%s takes a number of lines, or 'all'",
			    option);
	context = rows;
	return true;
}

static const GOptionEntry options[] = {
	{ "assembly", 'a', 0, G_OPTION_ARG_NONE, &wants_assembly,
	  "Show instructions, with their source lines", NULL },
	{ "context", 0, PARSED_BY(parse_context),
	  "Keep N lines around samples (5), or 'all'", "N" },
	{ "relative", 0, 0, G_OPTION_ARG_NONE, &wants_relative,
	  "Give shares of the function, not of all", NULL },
	{}
};

const struct view annotate_view = {
	.name = "annotate",
	.summary = "functions line by line, or instruction by instruction",
	.operands = "[FUNCTION] [FILE...]",
	.examples =
		"  sprofalyze annotate                    the hot functions, hottest first\n"
		"  sprofalyze annotate -a parse           the instructions of one\n"
		"  sprofalyze annotate -s ~/src/app main  with sources that have moved\n"
		"  sprofalyze annotate -b vmlinux memset  a function of the kernel\n",
	.takes = VIEW_JSON | VIEW_MIN_PERCENT,
	.options = options,
	.prepare = prepare,
	.run = run,
};
