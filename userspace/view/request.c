// SPDX-License-Identifier: GPL-2.0
#include "view/request.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/glance.h"
#include "load/load.h"
#include "load/passes.h"
#include "load/series_files.h"
#include "model/covered.h"
#include "model/series.h"
#include "source/locate.h"

#define LEAST_ROWS 10

void request_warn_of_waits(const struct model *model)
{
	bool rotated = false;

	for_each_recording(recording, model) {
		if (recording->open_waits && !recording->end_reason)
			model_warn(
				model,
				"%s: waits that began in the last 2 s and had not ended may be missing",
				recording->file);
		if (!recording->wall || recording->open_waits)
			continue;
		rotated |= !!recording->series;
		if (!recording->end_reason || recording->snapshot)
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

static size_t count_events_with(const struct model *model,
				unsigned int capability)
{
	size_t count = 0;

	for_each_item(struct model_event, event, model->events)
		count += !!(event->has & capability);
	return count;
}

static bool names_inlined_code(const struct model *model, char *const *patterns)
{
	for (; patterns && *patterns; patterns++)
		if (locate_is_inlined(model, *patterns))
			return true;
	return false;
}

static bool wants_inlines(const struct request *request,
			  const struct model *model)
{
	if (request->no_inlines ||
	    count_events_with(model, MODEL_HAS_ADDRESSES) < model->events->len)
		return false;
	return request->inlines ||
	       names_inlined_code(model,
				  (char *[]){ request->function, NULL }) ||
	       names_inlined_code(model, request->filter.focus) ||
	       names_inlined_code(model, request->filter.ignore);
}

/* Time 0 stays the start of the first file given. With clock times, all series share it. */
static void set_clocks(const struct request *request, struct model *model)
{
	g_autofree uint64_t *delays = g_new0(uint64_t, model->recordings->len);
	bool by_clock = clock_range_is_given(&request->filter.clock);
	uint64_t first = UINT64_MAX;

	if (!by_clock && !request->series_starts)
		return;
	for_each_recording(recording, model)
		first = MIN(first, recording->started ?: UINT64_MAX);
	for (size_t i = 0; i < model->recordings->len; i++) {
		const struct model_recording *leader =
			model_recording(model, i);
		const uint64_t *start =
			!by_clock && leader->series ?
				g_hash_table_lookup(request->series_starts,
						    leader->series) :
				NULL;

		if (by_clock)
			delays[i] =
				leader->started - MIN(first, leader->started);
		else if (start)
			delays[i] =
				leader->offset - MIN(*start, leader->offset);
	}
	series_delay(model, delays);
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
	set_clocks(request, model);
	if (request->filter.wall)
		request_warn_of_waits(model);
	model->binaries = request->binaries;
	model->sources = request->sources;
	symbolize_model(model, &request->filter);
	explain_waits(model);
	if (!request->native)
		fold_interpreters(model);
	locate_static_functions(model);
	if (wants_inlines(request, model))
		expand_inlined_calls(model, &request->filter);
	drop_aliases(model);
	disambiguate_names(model,
			   request->apart ? NAMING_COMPARED : NAMING_SUMMED);
	unify_builds(model);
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

/* Otherwise every function would seem to be new, or gone. */
static bool check_event_on_both_sides(const struct request *request,
				      size_t before, GError **error)
{
	const struct model_event *event = request->selection->event;
	bool has[2] = {};

	for_each_recording(recording, request->model)
		has[recording->input >= before] |=
			!recording->description ||
			model_has_event(recording, event);
	return has[0] == has[1] ||
	       fail(error,
		    "nothing %s the change has the event '%s'; record both in the same way, or pick a common event with -e",
		    has[0] ? "after" : "before", event->name);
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
		return check_event_on_both_sides(request, before, error);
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

/* A program is often named as one of its functions, so it is not enough that a file exists. */
static bool is_profile(const char *path)
{
	g_auto(GStrv) series = series_files(path);
	struct stat status;
	bool is;
	int fd;

	if (series || model_is_stdin(path))
		return true;
	if (stat(path, &status) || S_ISDIR(status.st_mode))
		return false;
	if (!S_ISREG(status.st_mode) || g_str_has_suffix(path, ".out") ||
	    g_str_has_suffix(path, ".data"))
		return true;
	fd = open(path, O_RDONLY | O_CLOEXEC);
	is = fd >= 0 && prof_is_profile(fd);
	if (fd >= 0)
		close(fd);
	return is;
}

bool request_take_function(struct request *request, const char *view,
			   GError **error)
{
	char **kept = request->operands;

	for (char **word = request->operands; *word; word++) {
		if (is_profile(*word) ||
		    (request->function && !access(*word, F_OK)))
			*kept++ = *word;
		else if (!request->function)
			request->function = *word;
		else
			return fail(
				error,
				"%s takes one function, and neither '%s' nor '%s' is a profile",
				view, request->function, *word);
	}
	*kept = NULL;
	return true;
}

void request_want_coverage(struct request *request)
{
	request->coverage = true;
	request->inlines = false;
	request->no_inlines = true;
}

bool request_has_only_blocks(const struct request *request)
{
	return !request->model->samples->len && covered_by_any(request->model);
}

bool request_check_kind(const struct request *request, const struct view *view,
			GError **error)
{
	const struct filter *filter = &request->filter;
	size_t counted =
		count_events_with(request->model, MODEL_HAS_CALL_COUNTS);

	if (request_has_only_blocks(request) && !request->coverage &&
	    !(view->takes & VIEW_BLOCKS))
		return fail(error,
			    "%s holds " COVERED_ONLY
			    " or 'sprofalyze export -t lcov'",
			    model_recording(request->model, 0)->file);
	if (!counted)
		return true;
	if (counted < request->model->events->len)
		return fail(
			error,
			"call profiles and sampled ones do not add up; give files of one kind");
	if (!(view->takes & VIEW_CALLS))
		return fail(
			error,
			"'%s' needs a sampled profile, and this one counts calls; use cprofalyze, or report, tree or callers",
			view->name);
	if (filter->critical_path)
		return fail(
			error,
			"a call profile does not know who woke whom; for the critical path, use 'profile record'");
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
