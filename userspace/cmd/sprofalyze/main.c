// SPDX-License-Identifier: GPL-2.0
/* Loads and filters the profiles, and runs one view on them. */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "cmd/message.h"
#include "cmd/sprofalyze/sprofalyze.h"
#include "model/covered.h"
#include "source/missing.h"
#include "view/request.h"

/* The weights make up for a reduced rate, so the recorder's notes of one are for "info". */
static bool tells_of_back_off(const char *warning)
{
	return strstr(warning, ": sampling took too much of a CPU") ||
	       strstr(warning, ": there were so many waits that");
}

/* Those that have not been printed yet. */
static void print_warnings(const struct view *view, const struct model *model)
{
	static size_t printed;

	for (; printed < model->warnings->len; printed++) {
		const char *warning = model->warnings->pdata[printed];

		if (view->takes & VIEW_BACK_OFF || !tells_of_back_off(warning))
			complain("warning: %s", warning);
	}
}

static void warn_of_missing_event(const struct model *model,
				  const struct model_event *event)
{
	const struct model_recording *example = NULL;
	size_t lacking = 0;

	for_each_recording(recording, model)
		if (recording->description &&
		    !model_has_event(recording, event) && !lacking++)
			example = recording;
	if (example && model->recordings->len > 1)
		model_warn(
			model,
			"the event '%s' is missing from %zu of the %u recordings, such as %s%s, so those add nothing",
			event->name, lacking, model->recordings->len,
			example->file, model_on_host(model, example->host));
}

static bool load(const struct view *view, struct request *request,
		 GError **error)
{
	if (!inputs_narrow(request, error))
		return false;
	request->model = request_load(request, request->inputs, error);
	if (!request->model || !request_check_kind(request, view, error))
		return false;
	g_ptr_array_extend_and_steal(request->model->warnings,
				     filter_check_names(&request->filter,
							request->model));
	print_warnings(view, request->model);

	request->selection = view->takes & VIEW_UNLISTED ?
				     selection_create_unlisted(request->model,
							       &request->filter,
							       error) :
				     selection_create(request->model,
						      &request->filter, error);
	if (!request->selection)
		return false;

	/* Of coverage, only that from samples goes by the selection. */
	if (request_has_only_blocks(request) ||
	    (request->coverage &&
	     (covered_by_any(request->model) ||
	      selection_has(request->selection, MODEL_HAS_CALL_COUNTS))))
		return true;
	warn_of_missing_event(request->model, request->selection->event);
	print_warnings(view, request->model);
	if (!request->filter.event && request->model->events->len > 1)
		complain("counting the event '%s' only; -e picks another",
			 request->selection->event->name);
	if (!request->selection->count && request->selection->waits_left_out)
		complain(
			"warning: there are waits but no CPU samples; --wall counts the waits");
	else if (!request->selection->count)
		complain("warning: %s", filter_narrows(&request->filter) ?
						"no sample passes the filters" :
						"there are no samples");
	return true;
}

static bool open_output(const struct view *view, struct request *request,
			char **inputs, GError **error)
{
	if (!request->output || !strcmp(request->output, "-"))
		request->out = (request->paged ? pager_open() : NULL) ?: stdout;
	else
		request->out = output_file_open(request->output, inputs,
						view->takes & VIEW_PRIVATE,
						error);
	return request->out;
}

static bool close_output(FILE *out, GError **error)
{
	bool failed = ferror(out);

	if (fclose(out) || failed)
		return fail_errno(error, "the output is incomplete");
	return true;
}

/* What a view wrote before it failed is shown too. */
static bool run(const struct view *view, const struct request *request,
		GError **error)
{
	bool ok = view->run(request, error);

	ok = close_output(request->out, ok ? error : NULL) && ok;
	pager_show();
	source_warn(request->selection);
	print_warnings(view, request->model);
	return ok;
}

static const char *remedy(const struct request *request, char **paths,
			  const GError *error)
{
	if (request->model)
		return "";
	if (error->code == ENOENT && !strcmp(*paths, DEFAULT_OUTPUT) &&
	    !access("perf.data", F_OK))
		return "\nTo read perf's recording, name it: 'sprofalyze perf.data'.";
	if (error->code == ENOENT)
		return "\nName a profile, or make one with 'profile record -- COMMAND'.";
	if (error->code == EACCES)
		return "\nA profile is private to whoever recorded it; ask for a copy, or use sudo.";
	for (; *paths; paths++)
		if (inputs_is_archive(*paths))
			return "\nUnpack an archive with 'tar xf', and name the profile in it.";
	return "";
}

static int run_live(const struct view *view, struct request request,
		    char **paths)
{
	GError *error = NULL;

	request.inputs = paths;
	if (!view->run(&request, &error))
		die(EXIT_FAILURE, "%s%s", error->message,
		    remedy(&request, paths, error));
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	static struct request request;
	static char **paths; /* also those that --time spares */
	const struct view *view;
	GError *error = NULL;

	g_set_prgname("sprofalyze");
	exit_when_out_of_memory(EXIT_FAILURE);
	/* A closed pipe ends the program quietly, whatever its parent ignores. */
	signal(SIGPIPE, SIG_DFL);
	view = parse_command_line(argv, &request);
	if (!(view->takes & VIEW_LIVE))
		inputs_expand_series(&request);
	paths = inputs_list(&request);
	inputs_add_unpacked(&request, paths);
	inputs_accept_perf_data(&request);

	if (view->takes & VIEW_LIVE)
		return run_live(view, request, paths);
	progress_show_downloads();
	if (!load(view, &request, &error) ||
	    !open_output(view, &request, paths, &error) ||
	    !run(view, &request, &error))
		die(EXIT_FAILURE, "%s%s", error->message,
		    remedy(&request, paths, error));

	selection_destroy(request.selection);
	model_destroy(request.model);
	return EXIT_SUCCESS;
}
