// SPDX-License-Identifier: GPL-2.0
#include "view/activity_json.h"

#include "view/efficiency.h"
#include "view/output.h"
#include "view/place.h"

static json_t *seconds_json(const struct activity_time *time)
{
	json_t *json = json_object();

	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++)
		json_object_set_new(
			json, activity_cause_name(cause),
			json_real(output_seconds(time->by_cause[cause])));
	return json;
}

static json_t *with_stalls(json_t *json, const struct ratios *ratios,
			   struct ratio_key key,
			   const struct activity_time *time)
{
	stalls_set_json(ratios, json, key,
			time->by_cause[ACTIVITY_USER] +
				time->by_cause[ACTIVITY_KERNEL]);
	return json;
}

static void add_threads(json_t *list, const GPtrArray *threads,
			const struct ratios *ratios)
{
	for (size_t i = 0; i < threads->len; i++) {
		const struct activity_thread *thread = threads->pdata[i];
		json_t *json = model_thread_json(&thread->id);

		json_object_set_new(json, "idle", json_boolean(thread->idle));
		json_object_set_new(json, "seconds",
				    seconds_json(&thread->time));
		if (thread->id.tid)
			with_stalls(json, ratios,
				    (struct ratio_key){ .host = thread->id.host,
							.tid = thread->id.tid },
				    &thread->time);
		json_array_append_new(list, json);
	}
}

static json_t *places_json(const struct model *model, const GArray *places,
			   double least)
{
	json_t *list = json_array();

	for (size_t i = 0; i < places->len; i++) {
		const struct blame_place *place =
			&g_array_index(places, struct blame_place, i);
		json_t *json;

		if (place->weight < least)
			break;
		json = place_json(model, place->function, place->object,
				  place->line);
		json_object_set_new(json, "seconds",
				    json_real(output_seconds(place->weight)));
		json_array_append_new(list, json);
	}
	return list;
}

static json_t *wakers_json(const GArray *wakers, double least)
{
	json_t *list = json_array();

	for (size_t i = 0; i < wakers->len; i++) {
		const struct blame_waker *waker =
			&g_array_index(wakers, struct blame_waker, i);
		const struct model_thread *thread = waker->thread;

		if (waker->weight < least)
			break;
		json_array_append_new(
			list,
			json_pack("{s:s, s:s*, s:s*, s:o*, s:f}", "kind",
				  blame_waker_word(waker->kind), "thread",
				  thread ? thread->name : NULL, "process",
				  thread ? thread->process : NULL, "tids",
				  thread ? output_ids(waker->tids) : NULL,
				  "seconds", output_seconds(waker->weight)));
	}
	return list;
}

static json_t *process_json(const struct model *model,
			    const struct activity_process *process,
			    struct blamer *blamer, double min_percent)
{
	double least = process->time.total * min_percent / 100;
	json_t *lines = json_object(), *wakers = json_object();
	json_t *json = output_members_json(process->name, process->members);
	struct blame blame;

	blame_init(&blame, blamer, process->active);
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++) {
		const char *name = activity_cause_name(cause);

		json_object_set_new(lines, name,
				    places_json(model, blame.places[cause],
						least));
		json_object_set_new(wakers, name,
				    wakers_json(blame.wakers[cause], least));
	}
	blame_deinit(&blame);
	json_object_update_new(
		json, json_pack("{s:o, s:o, s:o, s:o}", "seconds",
				seconds_json(&process->time), "idle_seconds",
				seconds_json(&process->idle_time), "lines",
				lines, "wakers", wakers));
	return json;
}

json_t *activity_json(const struct activity *activity, struct blamer *blamer,
		      const struct ratios *ratios, double min_percent)
{
	json_t *threads = json_array(), *processes = json_array(), *json;

	for (size_t i = 0; i < activity->processes->len; i++) {
		const struct activity_process *process =
			activity->processes->pdata[i];

		add_threads(threads, process->active, ratios);
		add_threads(threads, process->idle, ratios);
		json = process_json(activity->selection->model, process, blamer,
				    min_percent);
		with_stalls(json, ratios,
			    (struct ratio_key){ .process = process->name },
			    &process->time);
		json_array_append_new(processes, json);
	}
	json = json_pack("{s:o, s:o, s:o}", "seconds",
			 seconds_json(&activity->time), "threads", threads,
			 "processes", processes);
	return with_stalls(json, ratios, (struct ratio_key){}, &activity->time);
}
