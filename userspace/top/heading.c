// SPDX-License-Identifier: GPL-2.0
#include "top/top.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/render/render.h"
#include "view/render/summary.h"

/* A recorder writes twice a second, if it has anything to write. */
#define SILENT_SECONDS 3

static void print_state(const struct top *top, const struct request *request)
{
	const struct model_recording *recording =
		model_recording(request->selection->model, 0);
	double seconds = render_seconds(recording->duration);

	if (recording->end_reason)
		render_field(request, "Ended", "after %.1f s: %s", seconds,
			     recording->end_reason);
	else if (top->paused)
		render_field(
			request, "Paused",
			"at %.1f s; the recording goes on, and p catches up",
			seconds);
	else if (top->silence >= SILENT_SECONDS)
		render_field(
			request, "Silent",
			"at %.1f s, for %ld s: nothing ran, or the recorder is gone",
			seconds, top->silence);
	else if (top->interval > TOP_REFRESH_MS)
		render_field(
			request, "Live",
			"at %.1f s; so much is shown that it is refreshed every %.1f s",
			seconds, top->interval / 1000.0);
	else
		render_field(request, "Live", "at %.1f s", seconds);
}

static void print_amount(const struct top *top, const struct request *request)
{
	const struct selection *selection = request->selection;

	render_field(request, selection->event->probe ? "Hits" : "Samples",
		     "%" PRIu64 "%s in %s %.1f s, by %s%s",
		     selection_samples(selection, selection->weight),
		     filter_narrows(&request->filter) ? " selected" : "",
		     top->all ? "all" : "the last",
		     render_seconds(selection->duration),
		     selection->event->name,
		     request->filter.wall ? ", waits included" : "");
}

static void print_warnings(const struct top *top, const struct request *request)
{
	const struct model *model = request->selection->model;
	const struct model_recording *recording = model_recording(model, 0);

	if (recording->damaged)
		render_field(request, "Warning",
			     "the file is damaged; showing what is intact");
	if (request->filter.wall && !recording->end_reason &&
	    !recording->open_waits)
		render_field(request, "Warning",
			     "waits still in progress are missing");
	for_each_item(struct prof_note, note, recording->notes)
		if (note->kind == PROF_NOTE_WARNING)
			render_field(request, "Warning", "%s", note->text);
	for_each_pointer(const char, complaint, top->unmatched)
		render_field(request, "Warning", "%s", complaint);
	if (top->recursive)
		render_field(request, "Note",
			     "the function is recursive, so its rows overlap");
}

GStrv top_heading(const struct top *top, int width)
{
	g_autofree char *search = text_printable(top->search->str);
	struct request request = top->request;
	g_autofree char *text = NULL;
	size_t size;

	request.width = width;
	request.out = open_memstream(&text, &size);
	if (!request.out)
		g_error("out of memory");
	if (request.selection) {
		print_state(top, &request);
		print_amount(top, &request);
		summary_print_split(&request);
		summary_print_backend(&request);
		quality_print(&request);
		print_warnings(top, &request);
	} else {
		render_field(&request, "Waiting",
			     "the file holds no recording yet");
	}
	if (*search && !top->opened.function)
		render_field(&request, "Filter", "%s (Esc clears it)", search);
	fclose(request.out);
	return g_strsplit(text, "\n", -1);
}
