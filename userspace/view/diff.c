// SPDX-License-Identifier: GPL-2.0
/*
 * What changed between runs, and the regression gate. The files of both sides
 * are loaded as one model, so that filters and events mean the same in each.
 */
#include <math.h>

#include "base/units.h"
#include "load/series_files.h"
#include "view/changes.h"
#include "view/render/render.h"
#include "view/render/waiting.h"
#include "view/request.h"

#define LOST_PERCENT 1.0 /* that a run may lose and still be judged */
#define GATED_PERCENT 1.0 /* the least share that counts, without -p */
#define LENGTH_RATIO 1.05

static double confidence = 95, limit = NAN;
static size_t files_before;

/* Where -r came among the -i options and among the operands. */
static size_t inputs_before, operands_before;
static bool divided;

/* Why the run's weight is not all that there was, or NULL. */
static const char *flaw(const struct run *run)
{
	if (!run->picks)
		return "has no selected samples";
	if (!run->complete)
		return "is incomplete";
	return run->lost_percent > LOST_PERCENT ? "lost samples" : NULL;
}

static void warn_of_runs(const struct model *model, const struct runs *runs)
{
	uint64_t shortest = UINT64_MAX, longest = 0;

	for (size_t i = 0; i < runs->count; i++) {
		const struct run *run = &runs->all[i];

		if (flaw(run))
			model_warn(model, "%s %s, so it may only seem faster",
				   run->file, flaw(run));
		if (run->command)
			continue;
		shortest = MIN(shortest, run->duration);
		longest = MAX(longest, run->duration);
	}
	if (longest > LENGTH_RATIO * shortest)
		model_warn(
			model,
			"the recordings last from %.2f to %.2f s; unless each covers the same work, compare shares, or give --time ,%.2f",
			render_seconds(shortest), render_seconds(longest),
			floor(100 * render_seconds(shortest)) / 100);
}

/* What one back end names and another cannot would pass for a change. */
static void warn_of_backends(const struct model *model)
{
	const struct model_recording *first = model_recording(model, 0);

	for_each_recording(recording, model) {
		if (!g_strcmp0(recording->backend, first->backend) &&
		    !g_strcmp0(recording->lacks, first->lacks))
			continue;
		model_warn(
			model,
			"%s and %s differ in their back end, or in what it could record, so kernel time and deep stacks may only seem to move",
			first->file, recording->file);
		return;
	}
}

static bool regressed(const struct request *request,
		      const struct change *change)
{
	return change->significant &&
	       100 * change_growth(change) >
		       limit * change->mean[SIDE_BEFORE] &&
	       changes_reach(change, request->min_percent_given ?
					     request->min_percent :
					     GATED_PERCENT);
}

static bool gate(const struct request *request,
		 const struct comparison *comparison, GError **error)
{
	const struct change *worst = NULL;
	g_autofree char *label = NULL, *others = NULL;
	size_t count = 0;

	if (comparison->noise_unknown)
		return fail(
			error,
			"--fail-above cannot judge a call profile's times by one run; give several a side, or -e calls");
	if (request->model->empty_file)
		return fail(
			error,
			"--fail-above cannot judge, as %s is empty; record it again",
			request->model->empty_file);
	for (size_t i = 0; i < comparison->runs.count; i++) {
		const struct run *run = &comparison->runs.all[i];

		if (flaw(run))
			return fail(
				error,
				"--fail-above cannot judge, as %s %s; check the filters, or record it again",
				run->file, flaw(run));
	}
	/* An optimisation often moves some work to a function that had little. */
	if (comparison->total.significant &&
	    change_growth(&comparison->total) < 0)
		return true;
	for_each_item(const struct change, change, comparison->changes)
		if (regressed(request, change) && !count++)
			worst = change;
	if (!worst && !regressed(request, &comparison->total))
		return true;

	label = changes_label(worst ?: &comparison->total);
	others = count > 1 ? g_strdup_printf(" and %zu more", count - 1) : NULL;
	return fail(error, "regression above %g%%: %s (%s)%s", limit,
		    worst ? changes_name(request->model, comparison, worst) :
			    "the total",
		    label, others ?: "");
}

static bool run(const struct request *request, GError **error)
{
	struct comparison comparison;
	bool ok;

	if (!request_check_sides(request, files_before, error))
		return false;
	comparison_init(&comparison, request->selection, files_before,
			1 - confidence / 100);
	warn_of_runs(request->model, &comparison.runs);
	warn_of_backends(request->model);
	waiting_warn(request->selection);
	if (request->json)
		render_json(request, changes_json(request, &comparison));
	else
		changes_print(request, &comparison);
	ok = isnan(limit) || gate(request, &comparison, error);
	comparison_deinit(&comparison);
	return ok;
}

static size_t length(char **list)
{
	return list ? g_strv_length(list) : 0;
}

static void add_files(GStrvBuilder *files, char **list, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		g_strv_builder_add(files, list[i]);
}

/* Leaves all files as operands, those before first. */
static void order_files(struct request *request)
{
	g_autoptr(GStrvBuilder) files = g_strv_builder_new();
	g_auto(GStrv) inputs = g_steal_pointer(&request->inputs);
	g_auto(GStrv) operands = g_steal_pointer(&request->operands);

	add_files(files, inputs, 0, inputs_before);
	add_files(files, operands, 0, operands_before);
	add_files(files, inputs, inputs_before, length(inputs));
	add_files(files, operands, operands_before, length(operands));
	request->operands = g_strv_builder_end(files);
}

/* Each file of a series is a run. */
static void expand_series(struct request *request)
{
	g_autoptr(GStrvBuilder) files = g_strv_builder_new();
	g_auto(GStrv) given = g_steal_pointer(&request->operands);
	size_t sides = files_before;

	files_before = 0;
	for (size_t i = 0; given[i]; i++) {
		g_auto(GStrv) series = series_files(given[i]);

		if (series)
			add_files(files, series, 0, length(series));
		else
			g_strv_builder_add(files, given[i]);
		if (i < sides)
			files_before += series ? length(series) : 1;
	}
	request->operands = g_strv_builder_end(files);
}

static bool prepare(struct request *request, GError **error)
{
	size_t count;

	if (!divided && request_count_files(request) == 2 &&
	    !request_check_order(request, error))
		return false;
	order_files(request);
	count = length(request->operands);
	request->apart = true;
	files_before = divided ? inputs_before + operands_before : 1;
	if (divided ? !files_before || files_before == count : count != 2)
		return fail(error, "give two files, or BEFORE... -r AFTER...");

	for (char **file = request->operands; count > 2 && *file; file++)
		if (g_strv_contains((const char *const *)file + 1, *file))
			return fail(error,
				    "%s is given twice; each run counts once",
				    *file);
	expand_series(request);
	return true;
}

/* GLib fills in the lists as it goes, so their lengths tell where this is. */
static gboolean parse_right(const char *option, const char *value,
			    struct request *request, GError **error)
{
	if (!divided) {
		inputs_before = length(request->inputs);
		operands_before = length(request->operands);
	}
	divided = true;
	return true;
}

static gboolean parse_limit(const char *option, const char *value, void *data,
			    GError **error)
{
	limit = units_percentage(value);
	return (limit >= 0 && isfinite(limit)) ||
	       fail(error, "%s takes a percentage, such as 5", option);
}

static gboolean parse_confidence(const char *option, const char *value,
				 void *data, GError **error)
{
	confidence = units_percentage(value);
	return (confidence >= 50 && confidence < 100) ||
	       fail(error, "%s takes a percentage from 50 to under 100",
		    option);
}

static const GOptionEntry options[] = {
	{ "right", 'r', G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK,
	  parse_right, "The files that follow are the runs after", NULL },
	{ "fail-above", 0, PARSED_BY(parse_limit),
	  "Exit 1 on a larger slowdown beyond noise", "PERCENT" },
	{ "confidence", 0, PARSED_BY(parse_confidence),
	  "That no mark is noise (default 95)", "PERCENT" },
	{}
};

const struct view diff_view = {
	.name = "diff",
	.summary = "what changed between runs, and what is beyond noise",
	.operands = "BEFORE... [-r] AFTER...",
	.examples =
		"  sprofalyze diff old.out new.out          by sampling error alone\n"
		"  sprofalyze diff old.*.out -r new.*.out   allowing for how runs vary\n"
		"  sprofalyze diff --fail-above 5 a* -r b*  a regression gate\n",
	.takes = VIEW_JSON | VIEW_MIN_PERCENT | VIEW_CALLS,
	.options = options,
	.prepare = prepare,
	.run = run,
};
