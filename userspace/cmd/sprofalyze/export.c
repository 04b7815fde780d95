// SPDX-License-Identifier: GPL-2.0
/* Presents the exporters as one view. */
#include <inttypes.h>
#include <unistd.h>

#include "base/units.h"
#include "export/export.h"
#include "view/render/summary.h"
#include "view/request.h"

/* Most recordings have a few guesses, which are worth no warning. */
#define GUESSED_PERCENT 1

/*
 * Pyroscope's defaults. It allows 4 MiB in a profile, but only 2 MiB in one burst, labels
 * and all. Its 5,000 series are for all hosts together.
 */
#define FIT_ROWS "16000"
#define FIT_SIZE "2000K"
#define FIT_SERIES "50"

static char *type, *max_rows, *max_size, *max_series;
static gboolean sum, sampled, all, fit, no_source;
static struct export_options chosen;
static const struct exporter *exporter;

static const GOptionEntry options[] = {
	{ "type", 't', 0, G_OPTION_ARG_FILENAME, &type,
	  "The format; without -t, they are listed", "FORMAT" },
	{ "sum", 0, 0, G_OPTION_ARG_NONE, &sum,
	  "Add two files up, which svg would compare", NULL },
	{ "fit", 0, 0, G_OPTION_ARG_NONE, &fit,
	  "For pprof: merge rows to fit a profile store", NULL },
	{ "max-rows", 0, 0, G_OPTION_ARG_FILENAME, &max_rows,
	  "--fit, in so many rows (" FIT_ROWS ")", "N" },
	{ "max-size", 0, 0, G_OPTION_ARG_FILENAME, &max_size,
	  "--fit, in this size uncompressed (" FIT_SIZE ")", "SIZE" },
	{ "max-series", 0, 0, G_OPTION_ARG_FILENAME, &max_series,
	  "--fit, in so many sets of labels (" FIT_SERIES ")", "N" },
	{ "no-source", 0, 0, G_OPTION_ARG_NONE, &no_source,
	  "For firefox: leave out the source text", NULL },
	{ "sampled", 0, 0, G_OPTION_ARG_NONE, &sampled,
	  "For lcov: go by samples, and not by blocks", NULL },
	{ "all", 0, 0, G_OPTION_ARG_NONE, &all,
	  "For lcov: with the system's code too", NULL },
	{}
};

static bool chooses_samples(const struct request *request)
{
	const struct filter *filter = &request->filter;

	return filter_narrows(filter) || filter->event || filter->wall ||
	       request->inlines;
}

static bool parse_limit(const char *flag, const char *text, uint32_t *limit,
			GError **error)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(text, 10, 1, UINT32_MAX, &number, NULL))
		return fail(error, "%s takes a whole number, from 1", flag);
	*limit = number;
	return true;
}

static bool choose_options(GError **error)
{
	chosen.no_source = no_source;
	chosen.fit = fit || max_rows || max_size || max_series;
	if (no_source && !exporter->has_source)
		return fail(
			error,
			"--no-source is only for -t firefox; no other format has source text");
	if (chosen.fit && !exporter->can_fit)
		return fail(error,
			    "--fit and its limits are only for -t pprof");
	if (!units_parse_size(max_size ?: FIT_SIZE, &chosen.max_size, error)) {
		g_prefix_error(error, "--max-size: ");
		return false;
	}
	return parse_limit("--max-rows", max_rows ?: FIT_ROWS, &chosen.max_rows,
			   error) &&
	       parse_limit("--max-series", max_series ?: FIT_SERIES,
			   &chosen.max_series, error);
}

static bool prepare(struct request *request, GError **error)
{
	exporter = exporter_find(type, error);
	if (!exporter || !choose_options(error))
		return false;
	if (exporter->binary)
		request->paged = false;
	if (!exporter->cover && (sampled || all))
		return fail(error, "--sampled and --all are only for -t lcov");
	if (exporter->whole && chooses_samples(request))
		return fail(
			error,
			"-t %s saves every sample as it is; give filters and --inline to the views that read it",
			exporter->name);
	if (exporter->cover)
		request_want_coverage(request);
	request->apart = exporter->compare && !sum &&
			 request_count_files(request) == 2;
	return !request->apart || request_check_order(request, error);
}

static bool run_compare(const struct request *request, GError **error)
{
	uint32_t split = 0;

	if (!request_check_sides(request, 1, error))
		return false;
	while (!model_recording(request->model, split)->input)
		split++;
	return exporter->compare(request->selection, split, request->out,
				 error);
}

static bool run_cover(const struct request *request, GError **error)
{
	struct coverage *coverage = coverage_measure(
		&(struct coverage_request){ request->model, request->selection,
					    sampled, all },
		error);
	bool ok;

	if (!coverage)
		return false;
	ok = exporter->cover(coverage, request->out, error);
	coverage_free(coverage);
	return ok;
}

static bool run(const struct request *request, GError **error)
{
	const struct selection *selection = request->selection;
	uint64_t lost = selection->tally.lost;
	double guessed =
		percent_of(selection->guessed.weight, selection->weight);

	if (exporter->cover)
		return run_cover(request, error);
	if (exporter->binary && isatty(fileno(request->out)))
		return fail(
			error,
			"%s is a binary format, not for a terminal; give -o FILE, or a pipe",
			exporter->name);

	if (exporter->whole)
		return exporter->write(selection, &chosen, request->out, error);

	/* The formats have no place to say so. */
	if (request->filter.wall)
		lost += selection->tally.waits_lost;
	if (lost)
		model_warn(
			request->model,
			"%" PRIu64
			" samples were lost in recording, and are not in the export",
			lost);
	if (guessed >= GUESSED_PERCENT)
		model_warn(
			request->model,
			"%.1f%% of the stacks rest on a guess; 'sprofalyze info' says where",
			guessed);

	if (selection->path)
		path_quality_warn(selection);

	if (request->apart)
		return run_compare(request, error);
	return exporter->write(selection, &chosen, request->out, error);
}

const struct view export_view = {
	.name = "export",
	.summary = "samples or coverage in another tool's format",
	.examples =
		"  sprofalyze export -t svg -o flame.svg\n"
		"  sprofalyze export -t svg -o change.svg before.out after.out\n"
		"  sprofalyze export -t pprof --inline -o cpu.pb.gz\n"
		"  sprofalyze export -t pprof --fit -o upload.pb.gz\n"
		"  sprofalyze export -t firefox --wall -o firefox.json\n"
		"  sprofalyze export -t speedscope --wall -o wall.json\n"
		"  sprofalyze export -t callgrind -o callgrind.out\n"
		"  sprofalyze export -t lcov -o run.info && genhtml -o html run.info\n"
		"  sprofalyze export -t sprof -o saved.out perf.data\n"
		"  sprofalyze export -t jsonl | jq '.stack[-1].function'\n"
		"  sprofalyze export -t folded | flamegraph.pl >flame.svg\n",
	.takes = VIEW_CALLS,
	.options = options,
	.prepare = prepare,
	.run = run,
};
