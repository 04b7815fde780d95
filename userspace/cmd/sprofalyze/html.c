// SPDX-License-Identifier: GPL-2.0
/* Presents the web page as a view, which holds both clocks whichever is asked. */
#include "html/html.h"

#include <unistd.h>

#include "view/request.h"
#include "view/summary.h"

static gboolean with_source = true;

static const GOptionEntry options[] = {
	{ "no-source", 0, G_OPTION_FLAG_REVERSE, G_OPTION_ARG_NONE,
	  &with_source, "Leave source code out of the page", NULL },
	{}
};

static bool prepare(struct request *request, GError **error)
{
	if (!request->output && isatty(STDOUT_FILENO))
		return fail(error, "name a file for the page: -o profile.html");
	return true;
}

/* The summary as report prints it, but with no line broken. */
static char *summarise(struct request request, struct selection *selection)
{
	char *text;
	size_t size;

	request.selection = selection;
	request.width = INT_MAX;
	request.out = open_memstream(&text, &size);
	if (!request.out)
		g_error("out of memory");
	summary_print(&request);
	fclose(request.out);
	return text;
}

/* The same samples by the other clock; NULL if that would be no different. */
static struct selection *select_other(const struct request *request,
				      struct filter *filter)
{
	if (!request->filter.wall && !request->selection->waits_left_out)
		return NULL;

	*filter = request->filter;
	filter->wall = !filter->wall;
	filter->event = request->selection->event->name;
	return selection_create(request->model, filter, NULL);
}

static bool run(const struct request *request, GError **error)
{
	struct filter filter;
	struct selection *other = select_other(request, &filter);
	g_autofree char *summary = summarise(*request, request->selection);
	g_autofree char *other_summary = other ? summarise(*request, other) :
						 NULL;
	struct html_clock asked = { request->selection, summary };
	struct html_clock spare = { other, other_summary };
	bool wall = request->filter.wall && other, ok;
	struct html_page page = { .cpu = wall ? spare : asked,
				  .wall = wall ? asked : spare,
				  .opens_on_wall = wall };

	if (other && !wall)
		request_warn_of_waits(request->model);
	if (with_source && !model_is_hooked(request->selection->event))
		page.listings =
			listings_create(request->model, request->sources);
	ok = html_write(&page, request->out, error);
	g_clear_pointer(&page.listings, listings_destroy);
	selection_destroy(other);
	return ok;
}

const struct view html_view = {
	.name = "html",
	.summary = "a web page with a timeline, flame graph and source",
	.examples =
		"  sprofalyze html -o profile.html\n"
		"  sprofalyze html --comm cc1 --inline -o cc1.html build.out\n",
	.takes = VIEW_UNPAGED | VIEW_CALLS,
	.options = options,
	.prepare = prepare,
	.run = run,
};
