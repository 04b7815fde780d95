// SPDX-License-Identifier: GPL-2.0
#include "html/tracks.h"

#include "format/pairs.h"
#include "model/json.h"

struct divider {
	const struct activity *activity;
	const struct selection *all;
	GHashTable *ranks; /* by process name */
	struct pairs keys; /* the thread's identity and that rank */
	GArray *tracks;
};

static unsigned int rank_of(struct divider *divider, const char *process)
{
	return intern_number(divider->ranks, process,
			     g_hash_table_size(divider->ranks) + 1);
}

static void add_pick(struct divider *divider, size_t index)
{
	struct pick *pick = &divider->all->picks[index];
	const struct model_thread *row =
		model_thread(divider->all->model, pick->sample->attr->thread);
	unsigned int rank = rank_of(divider, row->process);
	struct track *track = array_slot(
		divider->tracks,
		pairs_intern(&divider->keys, row->identity, rank) - 1);

	if (!track->picks)
		*track = (struct track){
			&divider->activity->threads[row->identity], rank,
			g_ptr_array_new()
		};
	g_ptr_array_add(track->picks, pick);
}

static void add_threads(struct divider *divider, const GPtrArray *threads)
{
	const struct pick *first = divider->activity->selection->picks;

	for_each_pointer(const struct activity_thread, thread, threads)
		for_each_pointer(const struct pick, pick, thread->picks)
			add_pick(divider, pick - first);
}

static int by_rank(const void *a, const void *b)
{
	const struct track *x = a, *y = b;

	return smaller_first(x->rank, y->rank);
}

static int earlier(const void *a, const void *b)
{
	const struct pick *x = *(void **)a, *y = *(void **)b;

	return smaller_first(x->sample->time, y->sample->time);
}

static void clear_track(void *track)
{
	g_ptr_array_unref(((struct track *)track)->picks);
}

GArray *tracks_create(const struct activity *activity,
		      const struct selection *picks)
{
	g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
	struct divider divider = { activity, picks, ranks,
				   .tracks = array_of(struct track) };

	pairs_init(&divider.keys);
	for_each_pointer(const struct activity_process, process,
			 activity->processes)
		rank_of(&divider, process->name);
	for_each_pointer(const struct activity_process, process,
			 activity->processes) {
		add_threads(&divider, process->active);
		add_threads(&divider, process->idle);
	}
	for (size_t i = activity->selection->count; i < picks->count; i++)
		add_pick(&divider, i);
	pairs_deinit(&divider.keys);

	g_array_sort(divider.tracks, by_rank);
	for_each_item(struct track, track, divider.tracks)
		g_ptr_array_sort(track->picks, earlier);
	g_array_set_clear_func(divider.tracks, clear_track);
	return divider.tracks;
}

json_t *tracks_json(const GArray *tracks, const struct model *model)
{
	json_t *list = json_array();

	for_each_item(const struct track, track, tracks) {
		const struct activity_thread *thread = track->thread;
		const struct pick *last =
			track->picks->pdata[track->picks->len - 1];
		const struct model_thread *row =
			model_thread(model, last->sample->attr->thread);
		json_t *json = model_thread_json(row);

		json_extend(json, "{s:I, s:I, s:s, s:b, s:b, s:I}", "identity",
			    (json_int_t)row->identity, "processId",
			    (json_int_t)row->process_id, "lastProcess",
			    thread->id.process, "ofSystem", thread->role,
			    "leadsCommand",
			    thread->picks &&
				    activity_leads_command(model, thread),
			    "samples", (json_int_t)track->picks->len);
		json_array_append_new(list, json);
	}
	return list;
}
