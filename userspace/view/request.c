// SPDX-License-Identifier: GPL-2.0
#include "view/request.h"

#include "model/inline.h"
#include "model/load.h"
#include "model/source.h"
#include "model/symbolize.h"

#define LEAST_ROWS 10

static void warn_of_open_waits(const struct model *model)
{
	for (size_t i = 0; i < model->recordings->len; i++) {
		const struct model_recording *recording =
			model_recording(model, i);

		if (recording->wall && !recording->end_reason)
			model_warn(
				model,
				"%s: waits still in progress where the file ends are missing, so waiting is understated",
				recording->file);
	}
}

struct model *request_load(const struct request *request, char *const *paths,
			   GError **error)
{
	struct model *model = model_load(paths, error);

	if (!model)
		return NULL;

	if (request->filter.wall)
		warn_of_open_waits(model);
	source_set_places(model, request->binaries);
	symbolize_model(model, request->binaries, &request->filter);
	if (request->inlines)
		model_inline(model, &request->filter);
	return model;
}

bool request_shows(const struct request *request, size_t index, uint64_t part,
		   uint64_t whole)
{
	return percent_of(part, whole) >= request->min_percent ||
	       (part && index < LEAST_ROWS && !request->min_percent_given);
}
