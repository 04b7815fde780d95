// SPDX-License-Identifier: GPL-2.0
/* Functions, line by line or instruction by instruction: which, and in what form. */
#include "view/annotate.h"

#include "model/names.h"
#include "view/request.h"

#define DEFAULT_CONTEXT 5

static gboolean wants_assembly, wants_relative;
static uint32_t context = DEFAULT_CONTEXT;
static char *pattern;

/* By function. Instructions know no inlining, so with -a neither does this. */
static struct share *weigh_functions(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree uint64_t *leaves = shares_leaves(selection, wants_assembly);
	struct share *weights = g_new0(struct share, model->functions->len);
	struct shares *shares = shares_create(selection);

	for (uint32_t i = 1; i < model->frames->len; i++)
		shares_add(shares, i, &weights[model_frame(model, i)->function],
			   true);
	shares_count(shares, leaves);
	shares_destroy(shares);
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
	g_autoptr(GArray) found = names_find_functions(model, pattern, error);
	bool *marks;

	if (!found)
		return NULL;
	marks = g_new0(bool, model->functions->len);
	for (size_t i = 0; i < found->len; i++)
		marks[g_array_index(found, uint32_t, i)] = true;
	if (wants_assembly)
		mark_hosts(model, marks);
	return marks;
}

static int hotter(const void *a, const void *b)
{
	const struct annotate_page *x = a, *y = b;

	return heavier_first(x->share.self, y->share.self) ?:
		       heavier_first(x->share.total, y->share.total);
}

/* Unless -p was given, those named are shown however small, as is the hottest. */
static bool is_shown(const struct request *request,
		     const struct annotate_page *page, bool hottest)
{
	if (!request->min_percent_given && (pattern || hottest))
		return true;
	return percent_of(pattern ? page->share.total : page->share.self,
			  request->selection->weight) >= request->min_percent;
}

static void cut_off(struct annotate_book *book)
{
	struct annotate_page *pages = (void *)book->pages->data;
	size_t kept = 0;

	for (size_t i = 0; i < book->pages->len; i++)
		if (is_shown(book->request, &pages[i], !i))
			pages[kept++] = pages[i];
	book->left_out = book->pages->len - kept;
	g_array_set_size(book->pages, kept);
}

static bool choose(struct annotate_book *book, GError **error)
{
	const struct selection *selection = book->request->selection;
	const struct model *model = selection->model;
	g_autofree struct share *weights = weigh_functions(selection);
	g_autofree bool *named = pattern ? mark_named(model, error) : NULL;

	if (pattern && !named)
		return false;
	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct annotate_page page = { .function = i,
					      .share = weights[i] };

		if (model_function(model, i)->kind != MODEL_FUNCTION_MARKER &&
		    (named ? named[i] && page.share.total : page.share.self))
			g_array_append_val(book->pages, page);
	}
	if (pattern && !book->pages->len)
		return fail(
			error,
			"none of the selected samples is in code called '%s'; try without filters, or with --wall",
			model_text(model, pattern));
	g_array_sort(book->pages, hotter);
	cut_off(book);
	return true;
}

static bool needs_assembly(const struct model *model,
			   const struct annotate_page *page)
{
	return wants_assembly ||
	       (page->no_source && !model_is_inlined(model, page->function));
}

/* NULL if some of its text can be shown. */
static const char *why_no_source(const struct annotate_book *book,
				 const struct annotation *annotation)
{
	const struct source_file *file = NULL;

	for (size_t i = annotation->blocks->len; i--;) {
		const struct annotation_block *block =
			annotation->blocks->pdata[i];

		file = block->file;
		if (!block->inlined && listing_length(book->listings, file))
			return NULL;
	}
	return listing_problem(book->listings, annotation->function, file);
}

static GPtrArray *add_sources(struct annotate_book *book)
{
	g_autoptr(GArray) functions = g_array_new(0, 0, sizeof(uint32_t));
	struct annotate_page *pages = (void *)book->pages->data;
	GPtrArray *all;

	for (size_t i = 0; i < book->pages->len; i++)
		g_array_append_val(functions, pages[i].function);
	all = annotations_create(book->request->selection, functions);
	for (size_t i = 0; i < all->len; i++) {
		pages[i].no_source = why_no_source(book, all->pdata[i]);
		pages[i].annotation = wants_assembly ? NULL : all->pdata[i];
	}
	return all;
}

static GPtrArray *add_assemblies(struct annotate_book *book)
{
	g_autoptr(GArray) functions = g_array_new(0, 0, sizeof(uint32_t));
	struct annotate_page *pages = (void *)book->pages->data;
	const struct model *model = book->request->model;
	GPtrArray *all;

	for (size_t i = 0; i < book->pages->len; i++)
		if (needs_assembly(model, &pages[i]))
			g_array_append_val(functions, pages[i].function);
	all = assemblies_create(book->request->selection, functions);
	for (size_t i = 0, next = 0; i < book->pages->len; i++)
		if (needs_assembly(model, &pages[i]))
			pages[i].assembly = all->pdata[next++];
	return all;
}

/* A stripped file's functions may have names in its debug file. */
static void add_names(struct annotate_book *book)
{
	struct annotate_page *pages = (void *)book->pages->data;
	const struct model *model = book->request->model;

	for (size_t i = 0; i < book->pages->len; i++) {
		uint32_t number = pages[i].function;
		const struct model_function *function =
			model_function(model, number);
		const struct source_step *steps;
		size_t count = 0;

		if (function->kind == MODEL_FUNCTION_UNNAMED)
			count = source_chain_in(model, number, function->start,
						&steps);
		pages[i].source_name =
			count ? source_step_name(model, &steps[count - 1]) :
				NULL;
	}
}

static bool run(const struct request *request, GError **error)
{
	g_autoptr(GArray) pages =
		g_array_new(false, false, sizeof(struct annotate_page));
	struct annotate_book book = { .request = request,
				      .pages = pages,
				      .relative = wants_relative,
				      .context = context };
	g_autoptr(GPtrArray) annotations = NULL, assemblies = NULL;

	if (!choose(&book, error))
		return false;

	source_include_kernel(request->model);
	book.ratios = ratios_create(request->selection);
	book.listings = listings_create(request->model, request->sources);
	annotations = add_sources(&book);
	assemblies = add_assemblies(&book);
	add_names(&book);
	if (request->json)
		annotate_print_json(&book);
	else
		annotate_print_text(&book);
	listings_destroy(book.listings);
	ratios_destroy(book.ratios);
	return true;
}

static bool prepare(struct request *request, GError **error)
{
	return request_take_function(request, "annotate", &pattern, error);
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
	.operands = "[FUNCTION]",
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
