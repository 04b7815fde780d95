// SPDX-License-Identifier: GPL-2.0
/* Presents the exporters as one view. */
#include "export/export.h"
#include "view/view.h"

static char *type;
static const struct exporter *exporter;

static const GOptionEntry options[] = {
	{ "type", 't', 0, G_OPTION_ARG_FILENAME, &type,
	  "The format; without -t, they are listed", "FORMAT" },
	{}
};

static bool prepare(struct request *request, GError **error)
{
	exporter = exporter_find(type, error);
	return exporter;
}

static bool run(const struct request *request, GError **error)
{
	return exporter->write(request->selection, request->out, error);
}

const struct view export_view = {
	.name = "export",
	.summary = "the samples in another tool's format",
	.examples = "  sprofalyze export -t folded | flamegraph.pl >flame.svg\n"
		    "  sprofalyze export -t folded -o build.folded build.out\n",
	.options = options,
	.prepare = prepare,
	.run = run,
};
