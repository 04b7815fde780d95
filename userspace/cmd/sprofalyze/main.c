// SPDX-License-Identifier: GPL-2.0
/* Loads and filters the profiles, and runs one view on them. */
#include <errno.h>
#include <signal.h>

#include "cmd/message.h"
#include "cmd/sprofalyze/inputs.h"
#include "cmd/sprofalyze/options.h"
#include "cmd/sprofalyze/output_file.h"
#include "cmd/sprofalyze/pager.h"
#include "cmd/sprofalyze/progress.h"
#include "model/covered.h"
#include "model/events.h"
#include "model/source.h"
#include "view/request.h"

/* Those that have not been printed yet. */
static void print_warnings(const struct model *model)
{
	static size_t printed;

	for (; printed < model->warnings->len; printed++)
		complain("warning: %s",
			 (char *)model->warnings->pdata[printed]);
}

static bool load(const struct view *view, struct request *request, char **paths,
		 GError **error)
{
	request->model = request_load(request, paths, error);
	if (!request->model || !request_check_kind(request, view, error))
		return false;
	filter_check_names(&request->filter, request->model);
	print_warnings(request->model);

	request->selection =
		selection_create(request->model, &request->filter, error);
	if (!request->selection)
		return false;

	/* Of coverage, only that from samples goes by the selection. */
	if (request_has_only_blocks(request) ||
	    (request->coverage && (covered_by_any(request->model) ||
				   model_is_hooked(request->selection->event))))
		return true;
	model_check_event(request->model, request->selection->event);
	print_warnings(request->model);
	if (!request->filter.event && request->model->events->len > 1)
		complain("counting the event '%s' only; -e picks another",
			 request->selection->event->name);
	if (!request->selection->count)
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
	print_warnings(request->model);
	return ok;
}

static const char *remedy(const struct request *request, char **paths,
			  const GError *error)
{
	if (request->model)
		return "";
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
	g_autofree char **paths = NULL;
	const struct view *view;
	GError *error = NULL;

	g_set_prgname("sprofalyze");
	exit_when_out_of_memory(EXIT_FAILURE);
	/* A closed pipe ends the program quietly, whatever its parent ignores. */
	signal(SIGPIPE, SIG_DFL);
	view = parse_command_line(argv, &request);
	paths = inputs_list(&request);
	inputs_add_unpacked(&request, paths);

	if (view->takes & VIEW_LIVE)
		return run_live(view, request, paths);
	progress_show_downloads();
	if (!load(view, &request, paths, &error) ||
	    !open_output(view, &request, paths, &error) ||
	    !run(view, &request, &error))
		die(EXIT_FAILURE, "%s%s", error->message,
		    remedy(&request, paths, error));

	selection_destroy(request.selection);
	model_destroy(request.model);
	return EXIT_SUCCESS;
}
