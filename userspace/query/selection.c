// SPDX-License-Identifier: GPL-2.0
#include "query/selection.h"

#include "query/filter.h"

/* Waits are samples of the event that measures time. */
static unsigned int default_event(const struct model *model, bool wall)
{
	for (unsigned int i = 0; wall && i < model->events->len; i++)
		if (model_event(model, i)->timed)
			return i;
	return 0;
}

/* A probe's name is long, so its last parts will do if no other has them. */
static bool find_probe(const struct model *model, const char *name,
		       unsigned int *event)
{
	g_autofree char *ending = g_strconcat(":", name, NULL);
	unsigned int count = 0;

	for (unsigned int i = 0; i < model->events->len; i++) {
		if (model_event(model, i)->probe &&
		    g_str_has_suffix(model_event(model, i)->name, ending)) {
			*event = i;
			count++;
		}
	}
	return count == 1;
}

static bool find_event(const struct model *model, const struct filter *filter,
		       unsigned int *event, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *name;

	*event = default_event(model, filter->wall);
	if (!filter->event)
		return true;

	name = model_text(model, filter->event);
	for (*event = 0; *event < model->events->len; ++*event) {
		const char *known = model_event(model, *event)->name;

		if (known == name)
			return true;
		g_ptr_array_add(names, (char *)known);
	}
	return find_probe(model, name, event) ||
	       fail(error, "no event '%s' was recorded, only: %s", name,
		    model_list(model, names, names->len));
}

static bool was_given(const struct model_recording *recording, const char *flag)
{
	json_t *words = json_object_get(recording->description, "recorder");
	json_t *command = json_object_get(recording->description, "command");

	/* The recorder's words end with the command's. */
	for (size_t i = 0;
	     i + json_array_size(command) < json_array_size(words); i++) {
		const char *word = json_string_value(json_array_get(words, i));

		if (word && g_str_has_prefix(word, flag))
			return true;
	}
	return false;
}

static bool has_timed_event(const struct model_recording *recording)
{
	for_each_item(const struct model_event, event, recording->events)
		if (event->timed)
			return true;
	return false;
}

/* Follows the recorder's reasons for leaving waits out. */
static const char *why_no_waits(const struct model_recording *recording)
{
	const char *scope = json_string_value(
		json_object_get(recording->description, "scope"));

	if (!g_strcmp0(recording->backend, "perf.data"))
		return "sprof reads none from a perf.data, so use 'profile record'";
	if (was_given(recording, "--no-wall"))
		return "record without --no-wall";
	if (was_given(recording, "-C") || was_given(recording, "--cpu"))
		return "-C leaves them out, as a waiting thread is on no CPU; record without -C, and with --wall";
	if (!has_timed_event(recording))
		return "-e chose only events that do not measure time; record with -e timer too, and with --wall";
	if (recording->system_wide || !g_strcmp0(scope, "cgroup"))
		return "a recording of the system or of a cgroup has them only with --wall";
	return "record with --wall";
}

static bool check_cpus(const struct model *model, GError **error)
{
	for_each_recording(recording, model)
		if (recording->cpus_unknown)
			return fail(
				error,
				"%s does not say on which CPU a sample was taken; give 'perf record' --sample-cpu",
				recording->file);
	return true;
}

static bool check_wall(const struct model *model,
		       const struct model_event *event, GError **error)
{
	for_each_recording(recording, model)
		if (recording->description && !recording->wall)
			return fail(
				error,
				"%s: waits were not recorded, so only CPU time can be shown; %s",
				recording->file, why_no_waits(recording));
	/* A damaged file's event may be all that it has, and of no known unit. */
	return event->timed || (!*event->unit && model->events->len == 1) ||
	       fail(error,
		    "the event '%s' does not measure time, so it has no waits; leave -e out",
		    event->name);
}

static bool check_irqs(const struct model_event *event, GError **error)
{
	return event->has & MODEL_HAS_IRQS_OFF ||
	       fail(error,
		    "%s (%s) cannot see code that has interrupts off; for --irqs, record with --nmi",
		    event->name, event->source);
}

static bool takes_sample(const struct filter *filter,
			 const struct model_sample *sample)
{
	bool kernel = sample->flags & PROF_SAMPLE_KERNEL;
	bool off = sample->flags & PROF_SAMPLE_IRQS_OFF;

	return filter->irqs != (off ? FILTER_IRQS_ON : FILTER_IRQS_OFF) &&
	       filter->mode != (kernel ? FILTER_USER : FILTER_KERNEL);
}

static void add_flaw(struct flawed *flawed, const struct pick *pick, bool has)
{
	flawed->count += has;
	flawed->weight += has * pick->weight;
}

static void add_flaws(struct selection *selection, const struct pick *pick)
{
	const struct model_sample *sample = pick->sample;

	add_flaw(&selection->truncated, pick, model_end_is_cut(sample->end));
	add_flaw(&selection->stackless, pick,
		 sample->end == MODEL_END_STACKLESS);
	add_flaw(&selection->kernel_cut, pick,
		 sample->flags & PROF_SAMPLE_KERNEL_CUT);
	add_flaw(&selection->guessed_frame, pick,
		 sample->flags & MODEL_SAMPLE_GUESSED);
	add_flaw(&selection->stale_maps, pick,
		 sample->flags & PROF_SAMPLE_OLD_MAPS);
	add_flaw(&selection->guessed, pick,
		 sample->flags & (MODEL_SAMPLE_GUESSED | PROF_SAMPLE_OLD_MAPS));
}

static void add_pick(struct selection *selection, struct pick pick)
{
	const struct model_sample *sample = pick.sample;

	if (selection->taken)
		selection->taken[selection_position(selection, &pick)] = true;
	else
		selection->picks[selection->count] = pick;
	selection->count++;
	selection->weight += pick.weight;
	if (sample->state != PROF_STATE_RUNNING)
		selection->wait_weight += pick.weight;
	else if (sample->flags & PROF_SAMPLE_KERNEL)
		selection->kernel_weight += pick.weight;
	else if (sample->flags & PROF_SAMPLE_GUEST)
		selection->guest_weight += pick.weight;
	else
		selection->user_weight += pick.weight;

	if (sample->flags & PROF_SAMPLE_IRQS_OFF)
		selection->irqs_off_weight += pick.weight;

	selection->waits += sample->state != PROF_STATE_RUNNING;
	selection->ends[sample->end]++;
	add_flaws(selection, &pick);
}

struct picker {
	struct selection *selection;
	bool *threads;
	bool *stacks;
};

/* 0 if its time or its CPU is not wanted. */
static uint64_t weigh(const struct filter *filter,
		      const struct model_sample *sample)
{
	if (filter->cpus && !filter_takes_cpu(filter, sample->attr->cpu))
		return 0;
	return filter_clip_sample(filter, sample);
}

static void offer(const struct picker *picker, struct pick pick)
{
	const struct model_sample *sample = pick.sample;
	struct selection *selection = picker->selection;

	if (!pick.weight || !picker->threads[sample->attr->thread] ||
	    !picker->stacks[sample->stack] ||
	    !takes_sample(selection->filter, sample))
		return;
	if (selection->filter->wall || sample->state == PROF_STATE_RUNNING)
		add_pick(selection, pick);
	else
		selection->waits_left_out++;
}

static void pick_samples(struct selection *selection, unsigned int event)
{
	const struct filter *filter = selection->filter;
	const struct model *model = selection->model;
	const struct path *path = selection->path;
	g_autofree bool *threads = filter_threads(filter, model);
	g_autofree bool *stacks = filter_stacks(filter, model);
	struct picker picker = { selection, threads, stacks };

	for_each_sample(sample, model) {
		struct pick pick = { sample, 0 };

		if (sample->attr->event != event)
			continue;
		pick.weight = weigh(filter, sample);
		if (sample->state == PROF_STATE_RUNNING)
			selection->kept_weight += pick.weight;
		else
			selection->waits_kept_weight += pick.weight;
		if (!path)
			offer(&picker, pick);
	}
	if (!path)
		return;
	for_each_item(const struct path_piece, piece, path->pieces)
		offer(&picker, (struct pick){ &piece->sample,
					      weigh(filter, &piece->sample) });
}

/* A loop of its own, in which the cache misses overlap. */
static void count_unnamed(struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree bool *unnamed = g_new0(bool, model->frames->len);

	for (uint32_t i = 1; i < model->frames->len; i++)
		unnamed[i] = model_is_unnamed(model,
					      model_frame(model, i)->function);
	for_each_pick(pick, selection)
		add_flaw(
			&selection->unnamed, pick,
			unnamed[model_stack(model, pick->sample->stack)->frame]);
}

void selection_add_tally(struct prof_tally *sum, const struct filter *filter,
			 const struct prof_tally *tally)
{
	uint64_t since = tally->since, time = tally->time;

	sum->taken += filter_clip(filter, tally->taken, since, time);
	sum->lost += filter_clip(filter, tally->lost, since, time);
	sum->lost_weight +=
		filter_clip(filter, tally->lost_weight, since, time);
	sum->idle += filter_clip(filter, tally->idle, since, time);
	sum->idle_weight +=
		filter_clip(filter, tally->idle_weight, since, time);
	sum->late += filter_clip(filter, tally->late, since, time);
	sum->slowed += filter_clip(filter, tally->slowed, since, time);
	sum->cost += filter_clip(filter, tally->cost, since, time);
	sum->unsampled += filter_clip(filter, tally->unsampled, since, time);
	sum->throttled += filter_clip(filter, tally->throttled, since, time);
	sum->waits_taken +=
		filter_clip(filter, tally->waits_taken, since, time);
	sum->waits_lost += filter_clip(filter, tally->waits_lost, since, time);
	sum->waits_lost_weight +=
		filter_clip(filter, tally->waits_lost_weight, since, time);
}

static void add_recording(struct selection *selection, unsigned int event,
			  const struct model_recording *recording)
{
	const struct filter *filter = selection->filter;

	selection->knows_idle &= recording->system_wide;
	selection->duration += filter_duration(filter, recording);
	for_each_item(const struct prof_tally, tally, recording->tallies)
		if (tally->event == event &&
		    filter_takes_cpu(filter, tally->cpu))
			selection_add_tally(&selection->tally, filter, tally);
}

static struct selection *create(const struct model *model,
				const struct filter *filter, bool listed,
				GError **error)
{
	struct filter resolved = *filter;
	struct selection *selection;
	struct path *path = NULL;
	unsigned int event;

	if (!find_event(model, filter, &event, error) ||
	    (filter->wall &&
	     !check_wall(model, model_event(model, event), error)) ||
	    (filter->irqs && !check_irqs(model_event(model, event), error)) ||
	    (filter->cpus && !check_cpus(model, error)) ||
	    !marks_resolve(model, &resolved, error))
		return NULL;
	if (filter->critical_path) {
		path = path_create(model, &resolved, event, error);
		if (!path)
			return NULL;
	}

	selection = g_new0(struct selection, 1);
	selection->path = path;
	selection->model = model;
	selection->resolved = resolved;
	selection->filter = &selection->resolved;
	selection->event = model_event(model, event);
	selection->knows_idle = !filter_picks_tasks(filter) && !filter->wall;
	if (listed || path)
		selection->picks =
			g_new(struct pick,
			      (path ? path->pieces : model->samples)->len);
	else
		selection->taken = g_new0(bool, model->samples->len);
	pick_samples(selection, event);
	count_unnamed(selection);
	for (size_t i = 0; i < model->recordings->len; i++)
		add_recording(selection, event, model_recording(model, i));
	return selection;
}

struct selection *selection_create(const struct model *model,
				   const struct filter *filter, GError **error)
{
	return create(model, filter, true, error);
}

struct selection *selection_create_unlisted(const struct model *model,
					    const struct filter *filter,
					    GError **error)
{
	return create(model, filter, false, error);
}

struct selection *selection_vary(const struct selection *like,
				 const char *event, bool wall, GError **error)
{
	struct filter filter = *like->filter;

	if (like->path) {
		fail(error, "the critical path counts only time");
		return NULL;
	}
	filter.event = event ?: filter.event;
	filter.wall = wall;
	return selection_create(like->model, &filter, error);
}

struct selection *selection_with_waits(const struct selection *like)
{
	const struct filter *filter = like->filter;

	if (!like->event->timed || filter->mode || filter->irqs || filter->cpus)
		return NULL;
	return selection_vary(like, NULL, true, NULL);
}

void selection_destroy(struct selection *selection)
{
	if (!selection)
		return;
	path_destroy(selection->path);
	g_free(selection->picks);
	g_free(selection->taken);
	g_free(selection);
}

bool *selection_frames(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree bool *seen = g_new0(bool, model->stacks->len);
	bool *frames = g_new0(bool, model->frames->len);

	for_each_pick(pick, selection)
		seen[pick->sample->stack] = true;
	for (size_t i = model->stacks->len - 1; i; i--) {
		seen[model_stack(model, i)->parent] |= seen[i];
		frames[model_stack(model, i)->frame] |= seen[i];
	}
	return frames;
}

uint64_t selection_samples(const struct selection *selection, uint64_t weight)
{
	uint64_t period = selection->event->probe ? 1 :
						    selection->event->period;
	uint64_t samples =
		weight / period + (weight % period > (period - 1) / 2);

	return weight ? MAX(samples, 1) : 0;
}
