// SPDX-License-Identifier: GPL-2.0
/* Presents the exporters as one view. */
#include <inttypes.h>
#include <unistd.h>

#include "export/export.h"
#include "view/request.h"

/* Most recordings have a few guesses, which are worth no warning. */
#define GUESSED_PERCENT 1

static char *type;
static gboolean sum, sampled, all;
static const struct exporter *exporter;

static const GOptionEntry options[] = {
	{ "type", 't', 0, G_OPTION_ARG_FILENAME, &type,
	  "The format; without -t, they are listed", "FORMAT" },
	{ "sum", 0, 0, G_OPTION_ARG_NONE, &sum,
	  "Add two files up, which svg would compare", NULL },
	{ "sampled", 0, 0, G_OPTION_ARG_NONE, &sampled,
	  "For lcov: go by samples, and not by blocks", NULL },
	{ "all", 0, 0, G_OPTION_ARG_NONE, &all,
	  "For lcov: with the system's code too", NULL },
	{}
};

static bool prepare(struct request *request, GError **error)
{
	exporter = exporter_find(type, error);
	if (exporter && exporter->binary)
		request->paged = false;
	if (exporter && !exporter->cover && (sampled || all))
		return fail(error, "--sampled and --all are only for -t lcov");
	if (exporter && exporter->cover)
		request_want_coverage(request);
	request->apart = exporter && exporter->compare && !sum &&
			 request_count_files(request) == 2;
	return exporter &&
	       (!request->apart || request_check_order(request, error));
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
					    request->binaries, sampled, all },
		error);
	struct listings *listings;
	bool ok;

	if (!coverage)
		return false;
	listings = listings_create(request->model, request->sources);
	ok = exporter->cover(coverage, listings, request->out, error);
	listings_destroy(listings);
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

	if (request->apart)
		return run_compare(request, error);
	return exporter->write(selection, request->out, error);
}

const struct view export_view = {
	.name = "export",
	.summary = "samples or coverage in another tool's format",
	.examples =
		"  sprofalyze export -t svg -o flame.svg\n"
		"  sprofalyze export -t svg -o change.svg before.out after.out\n"
		"  sprofalyze export -t pprof --inline -o cpu.pb.gz\n"
		"  sprofalyze export -t speedscope --wall -o wall.json\n"
		"  sprofalyze export -t callgrind -o callgrind.out\n"
		"  sprofalyze export -t lcov -o run.info && genhtml -o html run.info\n"
		"  sprofalyze export -t jsonl | jq '.stack[-1].function'\n"
		"  sprofalyze export -t folded | flamegraph.pl >flame.svg\n",
	.takes = VIEW_CALLS,
	.options = options,
	.prepare = prepare,
	.run = run,
};
