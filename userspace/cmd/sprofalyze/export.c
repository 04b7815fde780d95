// SPDX-License-Identifier: GPL-2.0
/* Presents the exporters as one view. */
#include <inttypes.h>
#include <unistd.h>

#include "export/export.h"
#include "view/view.h"

static char *type;
static gboolean sum;
static const struct exporter *exporter;

static const GOptionEntry options[] = {
	{ "type", 't', 0, G_OPTION_ARG_FILENAME, &type,
	  "The format; without -t, they are listed", "FORMAT" },
	{ "sum", 0, 0, G_OPTION_ARG_NONE, &sum,
	  "Add two files up, which svg would compare", NULL },
	{}
};

static bool prepare(struct request *request, GError **error)
{
	exporter = exporter_find(type, error);
	if (exporter && exporter->binary)
		request->paged = false;
	return exporter;
}

static size_t count_files(const struct request *request)
{
	return (request->inputs ? g_strv_length(request->inputs) : 0) +
	       g_strv_length(request->operands);
}

/* The first recording of the second of two files, which may be the same. */
static uint32_t find_split(const struct model *model)
{
	for (uint32_t i = 1; i < model->recordings->len; i++)
		if (model_recording(model, i)->file !=
		    model_recording(model, 0)->file)
			return i;
	return model->recordings->len / 2;
}

static bool run(const struct request *request, GError **error)
{
	const struct selection *selection = request->selection;
	uint64_t lost = selection->tally.lost;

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

	if (exporter->compare && !sum && count_files(request) == 2)
		return exporter->compare(selection, find_split(request->model),
					 request->out, error);
	return exporter->write(selection, request->out, error);
}

const struct view export_view = {
	.name = "export",
	.summary = "the samples in another tool's format",
	.examples =
		"  sprofalyze export -t svg -o flame.svg\n"
		"  sprofalyze export -t svg -o change.svg before.out after.out\n"
		"  sprofalyze export -t pprof --inline -o cpu.pb.gz\n"
		"  sprofalyze export -t speedscope --wall -o wall.json\n"
		"  sprofalyze export -t callgrind -o callgrind.out\n"
		"  sprofalyze export -t jsonl | jq '.stack[-1].function'\n"
		"  sprofalyze export -t folded | flamegraph.pl >flame.svg\n",
	.takes = VIEW_CALLS,
	.options = options,
	.prepare = prepare,
	.run = run,
};
