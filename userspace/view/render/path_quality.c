// SPDX-License-Identifier: GPL-2.0
/* How much of a critical path could not be followed, why, and what to do about it. */
#include "view/render/summary.h"

#include "view/render/render.h"

/* A smaller share gets no explanation. */
#define EXPLAINED_PERCENT 1
/* With fewer ticks than this, the shares are rough. */
#define FEW_TICKS 400

#define APPROXIMATE \
	"this recording has no shared ticks, so only long waits are followed, and no thread's creator is known; record again with this version of sprof"

static const char *const reasons[PATH_STEPS] = {
	[PATH_UNFINISHED] =
		"ends in a wait that nothing ended; add the later files of a series, record for longer, or see 'sprofalyze activity' for stuck threads",
	[PATH_OUTSIDE] =
		"leaves the recorded threads; to follow it, record the whole system with 'profile start --wall'",
	[PATH_SHORT_WAIT] =
		"ends in short waits, which only shared ticks can follow",
	[PATH_LOST] =
		"has no sample, where some were lost; 'sprofalyze info --wall' has the remedy",
	[PATH_UNSAMPLED] =
		"is in a thread with no wait and no sample near; record on all CPUs, and at a higher rate (-f)",
	[PATH_CONTRADICTED] =
		"ends in a wait whose waker seems to have been blocked itself",
};

struct doubts {
	uint64_t by_step[PATH_STEPS];
	uint64_t unfollowed;
	uint64_t borrowed;
};

static struct doubts doubts_of(const struct selection *selection)
{
	struct doubts doubts = {};

	for_each_pick(pick, selection) {
		const struct path_piece *piece = path_piece_of(pick->sample);
		enum path_step step =
			path_link(selection->path, piece->link)->step;

		doubts.by_step[step] += pick->weight;
		doubts.unfollowed += step >= PATH_FIRST_BREAK ? pick->weight :
								0;
		doubts.borrowed += piece->borrowed ? pick->weight : 0;
	}
	return doubts;
}

const char *path_start_text(const struct selection *selection)
{
	const struct model *model = selection->model;
	const GArray *starts = selection->path->starts;
	const struct model_thread *thread;

	if (starts->len != 1)
		return model_format(model, "%u threads", starts->len);
	thread = model_thread(model, g_array_index(starts, uint32_t, 0));
	return model_format(model, "%s %u%s",
			    thread->tid == thread->pid ?
				    model_process_label(model, thread) :
				    thread->name,
			    thread->tid, model_on_host(model, thread->host));
}

/* Sentences, interned. */
static GPtrArray *explain(const struct selection *selection,
			  const struct doubts *doubts)
{
	GPtrArray *sentences = g_ptr_array_new();

	for (int step = PATH_FIRST_BREAK; step < PATH_STEPS; step++) {
		double percent =
			percent_of(doubts->by_step[step], selection->weight);

		if (percent >= EXPLAINED_PERCENT)
			g_ptr_array_add(
				sentences,
				(char *)model_format(selection->model,
						     "%.1f%% of the path %s",
						     percent, reasons[step]));
	}
	return sentences;
}

void path_quality_print(const struct request *request)
{
	const struct selection *selection = request->selection;
	const struct path *path = selection->path;
	struct doubts doubts = doubts_of(selection);
	g_autoptr(GPtrArray) sentences = explain(selection, &doubts);
	g_autofree char *unfollowed =
		quality_percent(doubts.unfollowed, selection->weight);
	double borrowed = percent_of(doubts.borrowed, selection->weight);

	render_field(request, "Unknown", "%s of the path could not be followed",
		     unfollowed);
	for_each_pointer(const char, sentence, sentences)
		render_field(request, "Why", "%s", sentence);
	if (borrowed >= EXPLAINED_PERCENT)
		render_field(
			request, "Borrowed",
			"%.1f%% ran unsampled, and has the thread's nearest stack",
			borrowed);
	if (path->approximate)
		render_field(request, "Old file", APPROXIMATE);
	if (path->ticks < FEW_TICKS)
		render_field(
			request, "Rough",
			"the path rests on only %u ticks; for finer shares, record at a higher rate (-f)",
			(unsigned int)path->ticks);
}

void path_quality_warn(const struct selection *selection)
{
	struct doubts doubts = doubts_of(selection);
	g_autoptr(GPtrArray) sentences = explain(selection, &doubts);

	for_each_pointer(const char, sentence, sentences)
		model_warn(selection->model, "%s", sentence);
	if (selection->path->approximate)
		model_warn(selection->model, APPROXIMATE);
}

json_t *path_quality_json(const struct selection *selection)
{
	json_t *starts = json_array(), *by_reason = json_object();
	const struct path *path = selection->path;
	struct doubts doubts = doubts_of(selection);

	for_each_item(uint32_t, row, path->starts)
		json_array_append_new(starts, model_thread_json(model_thread(
						      selection->model, *row)));
	for (int step = PATH_FIRST_BREAK; step < PATH_STEPS; step++)
		json_extend(by_reason, "{s:f}", path_step_name(step),
			    percent_of(doubts.by_step[step],
				       selection->weight));
	return json_pack("{s:o, s:f, s:o, s:b, s:f, s:o, s:f}", "starts",
			 starts, "elapsed", render_seconds(path->elapsed),
			 "ticks", model_count_json(path->ticks), "approximate",
			 path->approximate, "unfollowed_percent",
			 percent_of(doubts.unfollowed, selection->weight),
			 "unfollowed_by_reason", by_reason, "borrowed_percent",
			 percent_of(doubts.borrowed, selection->weight));
}
