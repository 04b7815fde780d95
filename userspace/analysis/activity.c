// SPDX-License-Identifier: GPL-2.0
#include "analysis/activity.h"

#include "base/units.h"

/* An unfinished wait is stuck after this long, or after half of a short recording. */
#define STUCK_TIME NS_PER_S
#define LEAST_STALL (100 * NS_PER_MS)
#define STALL_PERCENT 25 /* of the duration */

unsigned int activity_cause_of(const struct model_sample *sample)
{
	if (sample->kind > WAIT_MUTEX)
		return ACTIVITY_KIND(sample->kind);
	if (sample->cause)
		return ACTIVITY_WAIT(sample->cause);
	return sample->flags & PROF_SAMPLE_KERNEL ? ACTIVITY_KERNEL :
						    ACTIVITY_USER;
}

unsigned int activity_coarse(unsigned int cause)
{
	return cause < ACTIVITY_COARSE_CAUSES ? cause :
						ACTIVITY_WAIT(PROF_CAUSE_LOCK);
}

const char *activity_cause_name(unsigned int cause)
{
	if (cause >= ACTIVITY_COARSE_CAUSES)
		return wait_kind_name(cause - ACTIVITY_KIND(0));
	if (cause > ACTIVITY_KERNEL)
		return model_cause_name(cause - ACTIVITY_KERNEL);
	return cause == ACTIVITY_USER ? "user" : "kernel";
}

void activity_add_time(struct activity_time *sum,
		       const struct activity_time *time)
{
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++)
		sum->by_cause[cause] += time->by_cause[cause];
	sum->total += time->total;
}

bool activity_is_held_up(const struct model_sample *wait)
{
	return wait_is_lock(wait) || wait->cause == PROF_CAUSE_FILE ||
	       wait->cause == PROF_CAUSE_PAGING;
}

bool activity_is_stall(const struct activity *activity, const struct pick *pick)
{
	const struct selection *selection = activity->selection;
	const struct model_sample *wait = pick->sample;
	uint64_t length;

	if (!wait_is_lock(wait))
		return false;
	length = pick->weight + wait_woken_at(selection->model, wait) -
		 wait->time;
	return length >= LEAST_STALL &&
	       percent_of(length, selection->duration) >= STALL_PERCENT;
}

/*
 * Gives each thread and process the name that its last sample had. The order of
 * rows does not tell, as a thread may return to an earlier name.
 */
static void name_threads(struct activity *activity, const struct model *model)
{
	g_autofree uint32_t *latest = g_new0(uint32_t, model->nr_processes + 1);
	g_autofree uint64_t *times = g_new0(uint64_t, model->threads->len);
	struct activity_thread *threads = activity->threads;

	for (size_t i = 1; i < model->threads->len; i++)
		activity_thread(activity, i)->id = *model_thread(model, i);
	for_each_sample(sample, model) {
		const struct model_thread *row =
			model_thread(model, sample->attr->thread);

		if (sample->time >= times[row->identity]) {
			times[row->identity] = sample->time;
			threads[row->identity].id = *row;
		}
	}
	for (size_t i = 1; i < model->threads->len; i++) {
		const struct model_thread *row = model_thread(model, i);
		uint32_t *last = &latest[row->process_id];

		if (!*last || times[row->identity] > times[*last])
			*last = row->identity;
	}
	for (size_t i = 1; i < model->threads->len; i++)
		threads[i].id.process =
			threads[latest[threads[i].id.process_id]].id.process;
}

/* Returns the threads that have picks. */
static GPtrArray *add_picks(struct activity *activity)
{
	const struct selection *selection = activity->selection;
	GPtrArray *threads = g_ptr_array_new();

	for (size_t i = 0; i < selection->count; i++) {
		struct pick *pick = &selection->picks[i];
		struct activity_thread *thread =
			activity_thread(activity, pick->sample->attr->thread);

		if (!thread->picks) {
			thread->picks = g_ptr_array_new();
			g_ptr_array_add(threads, thread);
		}
		g_ptr_array_add(thread->picks, pick);
		thread->time.by_cause[activity_cause_of(pick->sample)] +=
			pick->weight;
		thread->time.total += pick->weight;
	}
	return threads;
}

/* Servers wait for requests in these, though the cause is "file". */
static bool awaits_request(const struct model *model, uint32_t stack)
{
	for (; stack; stack = model_stack(model, stack)->parent) {
		const char *name =
			model_base_name(model, model_leaf(model, stack));

		if (g_str_has_prefix(name, "fuse_dev_") ||
		    g_str_has_prefix(name, "do_io_getevents") ||
		    !strcmp(name, "read_events"))
			return true;
	}
	return false;
}

/* A thread that is killed in a wait still runs in the kernel, and may wait briefly. */
bool activity_may_be_dying(const struct model_sample *sample)
{
	if (sample->state == PROF_STATE_RUNNING)
		return sample->flags & PROF_SAMPLE_KERNEL;
	return sample->state == PROF_STATE_RUNNABLE ||
	       (sample->attr->span < LEAST_STALL &&
		sample->cause != PROF_CAUSE_LOCK);
}

bool activity_may_be_stuck(const struct model *model,
			   const struct model_sample *wait)
{
	return activity_is_held_up(wait) &&
	       model_waker_of(wait) == MODEL_WAKER_NOBODY &&
	       !awaits_request(model, wait->stack);
}

static const struct pick *last_pick(const struct activity_thread *thread)
{
	const struct pick *last = thread->picks->pdata[0], *alive = NULL;

	for_each_pointer(const struct pick, pick, thread->picks) {
		if (pick->sample->time >= last->sample->time)
			last = pick;
		if (!activity_may_be_dying(pick->sample) &&
		    (!alive || pick->sample->time >= alive->sample->time))
			alive = pick;
	}
	return alive && alive->sample->flags & PROF_SAMPLE_UNFINISHED ? alive :
									last;
}

static void find_stuck(const struct activity *activity,
		       struct activity_thread *thread)
{
	const struct selection *selection = activity->selection;
	const struct pick *last = last_pick(thread);

	if (last->weight >=
		    CLAMP(selection->duration / 2, LEAST_STALL, STUCK_TIME) &&
	    activity_may_be_stuck(selection->model, last->sample))
		thread->stuck = last;
}

bool activity_is_whole_system(const struct selection *selection)
{
	for_each_recording(recording, selection->model)
		if (!recording->system_wide)
			return false;
	return !filter_picks_tasks(selection->filter);
}

bool activity_is_sprof(const char *process)
{
	return !strcmp(process, "profile") ||
	       g_str_has_prefix(process, "profile-") ||
	       !strcmp(process, "sprof-helper") ||
	       !strcmp(process, "sprof-signals");
}

/* A kernel thread is a process that was never seen with a user context. */
static void find_roles(struct activity *activity)
{
	const struct model *model = activity->selection->model;
	g_autofree bool *has_user = g_new0(bool, model->nr_processes + 1);

	activity->whole_system = activity_is_whole_system(activity->selection);
	if (!activity->whole_system)
		return;

	for_each_sample(sample, model)
		has_user[model_thread(model, sample->attr->thread)->process_id] |=
			sample->end != PROF_END_NONE;
	for_each_pointer(struct activity_thread, thread, activity->all) {
		if (activity_is_sprof(thread->id.process))
			thread->role = ACTIVITY_SPROF;
		else if (!has_user[thread->id.process_id])
			thread->role = ACTIVITY_KTHREAD;
	}
}

static void free_process(void *data)
{
	struct activity_process *process = data;

	g_ptr_array_unref(process->members);
	g_ptr_array_unref(process->active);
	g_ptr_array_unref(process->idle);
	g_free(process);
}

static struct activity_process *add_process(struct activity *activity,
					    const char *name)
{
	struct activity_process *process = g_new(struct activity_process, 1);

	*process = (struct activity_process){
		.name = name,
		.members = g_ptr_array_new(),
		.active = g_ptr_array_new(),
		.idle = g_ptr_array_new(),
	};
	g_ptr_array_add(activity->processes, process);
	return process;
}

static void group_threads(struct activity *activity, GPtrArray *threads)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);

	activity->processes = g_ptr_array_new_with_free_func(free_process);
	for_each_pointer(struct activity_thread, thread, threads) {
		const char *name = thread->id.process;
		struct activity_process *process =
			g_hash_table_lookup(by_name, name) ?:
				add_process(activity, name);

		g_hash_table_insert(by_name, (char *)name, process);
		if (!process->members->len || !thread->role)
			process->role = thread->role;
		if (g_hash_table_add(seen,
				     GUINT_TO_POINTER(thread->id.process_id)))
			g_ptr_array_add(process->members, &thread->id);
		g_ptr_array_add(thread->idle ? process->idle : process->active,
				thread);
		activity_add_time(thread->idle ? &process->idle_time :
						 &process->time,
				  &thread->time);
		if (!thread->idle)
			activity_add_time(&activity->time, &thread->time);
	}
}

struct activity *activity_create(const struct selection *selection)
{
	struct activity *activity = g_new0(struct activity, 1);

	activity->selection = selection;
	activity->threads =
		g_new0(struct activity_thread, selection->model->threads->len);
	name_threads(activity, selection->model);
	activity->all = add_picks(activity);
	sort_heaviest_pointers(activity->all, struct activity_thread,
			       time.total);
	find_roles(activity);
	for_each_pointer(struct activity_thread, thread, activity->all)
		find_stuck(activity, thread);
	activity_find_idle(activity);
	group_threads(activity, activity->all);
	sort_heaviest_pointers(activity->processes, struct activity_process,
			       time.total);
	return activity;
}

void activity_destroy(struct activity *activity)
{
	for (size_t i = 0; i < activity->selection->model->threads->len; i++)
		g_clear_pointer(&activity->threads[i].picks, g_ptr_array_unref);
	g_ptr_array_unref(activity->processes);
	g_ptr_array_unref(activity->all);
	g_free(activity->threads);
	g_free(activity);
}
