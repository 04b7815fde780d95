// SPDX-License-Identifier: GPL-2.0
/* Presents the web page as a view, which holds every clock whichever is asked. */
#include "html/html.h"

#include <unistd.h>

#include "view/critical_path.h"
#include "view/render/code.h"
#include "view/render/summary.h"
#include "view/request.h"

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

/* What @print writes for @selection, if there is one, with no line broken. */
static char *capture(struct request request, struct selection *selection,
		     void (*print)(const struct request *request))
{
	char *text;
	size_t size;

	if (!selection)
		return NULL;
	request.selection = selection;
	request.width = INT_MAX;
	request.out = open_memstream(&text, &size);
	if (!request.out)
		g_error("out of memory");
	print(&request);
	fclose(request.out);
	return text;
}

enum clock {
	CPU,
	WALL,
	PATH,
	CLOCKS,
};

/* The samples that were asked for, by another clock; NULL if that cannot be had. */
static struct selection *select_by(const struct selection *asked,
				   enum clock clock)
{
	struct filter filter = *asked->filter;

	/* These said only where the path starts. */
	if (asked->path) {
		filter.pids = filter.tids = NULL;
		filter.comms = NULL;
	}
	/* The path would bring back what the user has left out of the page. */
	if (clock == PATH && filter_picks_tasks(&filter))
		return NULL;
	if (!filter.wall && !asked->waits_left_out)
		return NULL;
	filter.event = asked->event->name;
	filter.wall = clock != CPU;
	filter.critical_path = clock == PATH;
	return selection_create(asked->model, &filter, NULL);
}

static bool run(const struct request *request, GError **error)
{
	struct selection *asked = request->selection, *selections[CLOCKS];
	enum clock opening = asked->path	 ? PATH :
			     asked->filter->wall ? WALL :
						   CPU;
	g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(free);
	struct html_page page = {
		.with_source = with_source &&
			       selection_has(asked, MODEL_HAS_ADDRESSES),
		.spell_place = place_spell_function,
	};
	struct html_clock *clocks[CLOCKS] = { &page.cpu, &page.wall,
					      &page.path };
	bool ok;

	for (enum clock i = 0; i < CLOCKS; i++) {
		selections[i] = i == opening ? asked : select_by(asked, i);
		g_ptr_array_add(texts, capture(*request, selections[i],
					       summary_print_full));
		*clocks[i] =
			(struct html_clock){ selections[i], texts->pdata[i] };
	}
	g_ptr_array_add(texts, capture(*request, selections[PATH],
				       critical_path_print));
	page.chains = texts->pdata[CLOCKS];
	page.opens_on = clocks[opening];
	if (page.wall.selection && opening == CPU)
		request_warn_of_waits(request->model);

	ok = html_write(&page, request->out, error);
	for (enum clock i = 0; i < CLOCKS; i++)
		if (i != opening)
			selection_destroy(selections[i]);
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
