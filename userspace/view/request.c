// SPDX-License-Identifier: GPL-2.0
#include "view/request.h"

#include <unistd.h>

#include "model/builds.h"
#include "model/covered.h"
#include "model/distinct.h"
#include "model/folded.h"
#include "model/inline.h"
#include "model/load.h"
#include "model/series.h"
#include "model/source.h"
#include "model/symbolize.h"

#define LEAST_ROWS 10

void request_warn_of_waits(const struct model *model)
{
	bool rotated = false;

	for (size_t i = 0; i < model->recordings->len; i++) {
		const struct model_recording *recording =
			model_recording(model, i);
		const json_t *about = recording->description;

		if (!recording->wall)
			continue;
		rotated |= !!json_object_get(about, "series");
		if (!recording->end_reason ||
		    json_is_true(json_object_get(about, "snapshot")))
			model_warn(
				model,
				"%s: waits still in progress where the file ends are missing, so waiting is understated",
				recording->file);
	}
	if (rotated)
		model_warn(
			model,
			"a wait counts whole in the rotated file in which it ends, so waiting is exact only over the whole series");
}

static size_t count_hooked(const struct model *model)
{
	size_t count = 0;

	for (size_t i = 0; i < model->events->len; i++)
		count += model_is_hooked(model_event(model, i));
	return count;
}

struct model *request_load(const struct request *request, char *const *paths,
			   GError **error)
{
	struct model *model =
		model_load_hosts(paths, request->filter.hosts, error);

	if (!model)
		return NULL;

	if (!request->apart)
		series_join(model);
	if (request->filter.wall)
		request_warn_of_waits(model);
	source_set_places(model, request->binaries);
	symbolize_model(model, request->binaries, &request->filter);
	model_place_namesakes(model);
	if (request->inlines && !count_hooked(model))
		model_inline(model, &request->filter);
	folded_check(model, request->binaries);
	distinct_name(model,
		      request->apart ? DISTINCT_COMPARED : DISTINCT_SUMMED);
	builds_unite(model);
	return model;
}

size_t request_count_files(const struct request *request)
{
	return (request->inputs ? g_strv_length(request->inputs) : 0) +
	       g_strv_length(request->operands);
}

bool request_check_order(const struct request *request, GError **error)
{
	return !request->inputs || !*request->operands ||
	       fail(error,
		    "cannot tell which file is before; give both with -i, or neither");
}

bool request_check_sides(const struct request *request, size_t before,
			 GError **error)
{
	const struct model *model = request->model;
	bool has_before = model_recording(model, 0)->input < before;
	bool has_after =
		model_recording(model, model->recordings->len - 1)->input >=
		before;

	if (has_before && has_after)
		return true;
	if (model->empty_file)
		return fail(
			error,
			"%s is empty, which leaves no recording %s the change; record it again",
			model->empty_file, has_before ? "after" : "before");
	return fail(
		error,
		"--host leaves no recording %s the change; to compare two hosts, leave it out",
		has_before ? "after" : "before");
}

bool request_take_function(struct request *request, const char *view,
			   char **pattern, GError **error)
{
	*pattern = request->operands[0];
	if (!*pattern)
		return true;
	request->operands[0] = NULL;
	if (request->operands[1])
		return fail(error, "%s takes one function; -i names a profile",
			    view);
	if (model_is_stdin(*pattern) ||
	    (g_str_has_suffix(*pattern, ".out") && !access(*pattern, F_OK)))
		return fail(error, "%s takes a function; use -i %s", view,
			    *pattern);
	return true;
}

void request_want_coverage(struct request *request)
{
	request->coverage = true;
	request->inlines = false;
}

bool request_has_only_blocks(const struct request *request)
{
	return !request->model->samples->len && covered_by_any(request->model);
}

bool request_check_kind(const struct request *request, const struct view *view,
			GError **error)
{
	const struct filter *filter = &request->filter;
	size_t hooked = count_hooked(request->model);

	if (request_has_only_blocks(request) && !request->coverage &&
	    !(view->takes & VIEW_BLOCKS))
		return fail(error,
			    "%s holds " COVERED_ONLY
			    " or 'sprofalyze export -t lcov'",
			    model_recording(request->model, 0)->file);
	if (!hooked)
		return true;
	if (hooked < request->model->events->len)
		return fail(
			error,
			"call profiles and sampled ones do not add up; give files of one kind");
	if (!(view->takes & VIEW_CALLS))
		return fail(
			error,
			"'%s' needs a sampled profile, and this one counts calls; use cprofalyze, or report, tree or callers",
			view->name);
	if (filter->wall)
		return fail(
			error,
			"a call profile's times always include waits; leave --wall out");
	if (filter->mode || filter->cpus || filter_picks_times(filter))
		return fail(
			error,
			"a call profile does not know when, on which CPU or in which mode a call ran; leave that filter out");
	return true;
}

bool request_shows(const struct request *request, size_t index, uint64_t part,
		   uint64_t whole)
{
	return percent_of(part, whole) >= request->min_percent ||
	       (part && index < LEAST_ROWS && !request->min_percent_given);
}
