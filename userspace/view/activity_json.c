// SPDX-License-Identifier: GPL-2.0
#include "view/activity_json.h"

#include "view/activity_verdict.h"
#include "view/render/code.h"
#include "view/render/efficiency.h"
#include "view/render/render.h"

static json_t *seconds_json(const struct activity_time *time)
{
	uint64_t sums[ACTIVITY_COARSE_CAUSES] = {};
	json_t *json = json_object();

	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++)
		sums[activity_coarse(cause)] += time->by_cause[cause];
	for (int cause = 0; cause < ACTIVITY_COARSE_CAUSES; cause++)
		json_object_set_new(json, activity_cause_name(cause),
				    json_real(render_seconds(sums[cause])));
	return json;
}

/* Sets "seconds", and "lock_seconds", which divides its "lock" by kind. */
static json_t *with_seconds(json_t *json, const struct activity_time *time)
{
	json_t *kinds = json_object();

	for (int kind = WAIT_MUTEX; kind < WAIT_KINDS; kind++) {
		unsigned int cause = kind == WAIT_MUTEX ?
					     ACTIVITY_WAIT(PROF_CAUSE_LOCK) :
					     ACTIVITY_KIND(kind);

		json_object_set_new(
			kinds, wait_kind_name(kind),
			json_real(render_seconds(time->by_cause[cause])));
	}
	json_extend(json, "{s:o, s:o}", "seconds", seconds_json(time),
		    "lock_seconds", kinds);
	return json;
}

static json_t *with_stalls(json_t *json, const struct ratios *ratios,
			   struct ratio_key key,
			   const struct activity_time *time)
{
	stalls_set_json(ratios, json, key, activity_running(time));
	return json;
}

static void add_threads(json_t *list, const GPtrArray *threads,
			const struct ratios *ratios)
{
	for_each_pointer(const struct activity_thread, thread, threads) {
		json_t *json = model_thread_json(&thread->id);

		json_extend(json, "{s:s, s:b}", "args", thread->id.args, "idle",
			    thread->idle);
		with_seconds(json, &thread->time);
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

	for_each_item(const struct blame_place, place, places) {
		json_t *json;

		if (place->weight < least)
			break;
		json = place_json(model, place->function, place->object,
				  place->line);
		json_object_set_new(json, "seconds",
				    json_real(render_seconds(place->weight)));
		json_array_append_new(list, json);
	}
	return list;
}

/* The places as the text has them: by kind of lock, callee and system call too. */
static json_t *details_json(const struct model *model,
			    const struct activity_process *process,
			    struct blamer *blamer, double least)
{
	json_t *all = json_array();
	struct blame blame;

	blame_init(&blame, blamer, process->active);
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++) {
		json_auto_t *list =
			places_json(model, blame.places[cause], least);

		for (size_t i = 0; i < json_array_size(list); i++) {
			const struct blame_place *place = &g_array_index(
				blame.places[cause], struct blame_place, i);

			json_extend(json_array_get(list, i),
				    "{s:s, s:s?, s:s?, s:s?}", "cause",
				    activity_cause_name(cause), "caller",
				    place->caller, "callee", place->callee,
				    "system_call", place->system_call);
		}
		json_array_extend(all, list);
	}
	blame_deinit(&blame);
	return all;
}

static json_t *wakers_json(const GArray *wakers, double least)
{
	json_t *list = json_array();

	for_each_item(const struct blame_waker, waker, wakers) {
		const struct model_thread *thread = waker->thread;

		if (waker->weight < least)
			break;
		json_push(list, "{s:s, s:s*, s:s*, s:o*, s:f, s:f}", "kind",
			  model_waker_name(waker->kind), "thread",
			  thread ? thread->name : NULL, "process",
			  thread ? thread->process : NULL, "tids",
			  thread ? render_ids(waker->tids) : NULL, "seconds",
			  render_seconds(waker->weight), "timeout_seconds",
			  render_seconds(waker->timeouts));
	}
	return list;
}

static json_t *process_json(const struct model *model,
			    const struct activity_process *process,
			    struct blamer *blamer, double min_percent)
{
	double least = process->time.total * min_percent / 100;
	json_t *lines = json_object(), *wakers = json_object();
	json_t *json = render_members_json(process->name, process->members);
	struct blame blame;

	blame_init_coarse(&blame, blamer, process->active);
	for (int cause = 0; cause < ACTIVITY_COARSE_CAUSES; cause++) {
		const char *name = activity_cause_name(cause);

		json_object_set_new(lines, name,
				    places_json(model, blame.places[cause],
						least));
		json_object_set_new(wakers, name,
				    wakers_json(blame.wakers[cause], least));
	}
	blame_deinit(&blame);
	with_seconds(json, &process->time);
	json_extend(json, "{s:o, s:o, s:o, s:o}", "idle_seconds",
		    seconds_json(&process->idle_time), "lines", lines, "wakers",
		    wakers, "places",
		    details_json(model, process, blamer, least));
	return json;
}

json_t *activity_json(const struct activity *activity, struct blamer *blamer,
		      const struct ratios *ratios, double min_percent)
{
	json_t *threads = json_array(), *processes = json_array(), *json;

	for_each_pointer(const struct activity_process, process,
			 activity->processes) {
		add_threads(threads, process->active, ratios);
		add_threads(threads, process->idle, ratios);
		json = process_json(activity->selection->model, process, blamer,
				    min_percent);
		with_stalls(json, ratios,
			    (struct ratio_key){ .process = process->name },
			    &process->time);
		json_array_append_new(processes, json);
	}
	json = with_seconds(activity_verdict_json(activity, blamer),
			    &activity->time);
	json_extend(json, "{s:o, s:o}", "threads", threads, "processes",
		    processes);
	return with_stalls(json, ratios, (struct ratio_key){}, &activity->time);
}
