// SPDX-License-Identifier: GPL-2.0
#include "model/select.h"

#include "model/events.h"
#include "model/marks.h"

/* Waits are samples of the event that measures time. */
static unsigned int default_event(const struct model *model, bool wall)
{
	for (unsigned int i = 0; wall && i < model->events->len; i++)
		if (!strcmp(model_event(model, i)->unit, "ns"))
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
	g_autoptr(GString) names = g_string_new(NULL);
	const char *name;

	*event = default_event(model, filter->wall);
	if (!filter->event)
		return true;

	name = model_text(model, filter->event);
	for (*event = 0; *event < model->events->len; ++*event) {
		const char *known = model_event(model, *event)->name;

		if (known == name)
			return true;
		g_string_append_printf(names, "%s%s", *event ? ", " : "",
				       known);
	}
	return find_probe(model, name, event) ||
	       fail(error, "no event '%s' was recorded, only: %s", name,
		    names->str);
}

static bool check_wall(const struct model *model,
		       const struct model_event *event, GError **error)
{
	for (size_t i = 0; i < model->recordings->len; i++) {
		const struct model_recording *recording =
			model_recording(model, i);

		if (recording->description && !recording->wall)
			return fail(
				error,
				"%s: waits were not recorded, so only CPU time can be shown; 'profile record' records them unless given --no-wall, and 'profile start' with --wall",
				recording->file);
	}
	/* A damaged file's event may be all that it has, and of no known unit. */
	return !strcmp(event->unit, "ns") ||
	       (!*event->unit && model->events->len == 1) ||
	       fail(error,
		    "the event '%s' does not measure time, so it has no waits; leave -e out",
		    event->name);
}

static bool check_irqs(const struct model_event *event, GError **error)
{
	return model_sees_irqs_off(event) ||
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
	flawed->weight += has ? pick->weight : 0;
}

static void add_flaws(struct selection *selection, const struct pick *pick)
{
	const struct model_sample *sample = pick->sample;
	const struct model *model = selection->model;
	enum model_function_kind leaf =
		model_function(model, model_leaf(model, sample->stack))->kind;

	add_flaw(&selection->truncated, pick, sample->end > PROF_END_NONE);
	add_flaw(&selection->kernel_cut, pick,
		 sample->flags & PROF_SAMPLE_KERNEL_CUT);
	add_flaw(&selection->unnamed, pick,
		 leaf == MODEL_FUNCTION_UNNAMED ||
			 leaf == MODEL_FUNCTION_UNKNOWN);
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

	selection->picks[selection->count++] = pick;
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

static void pick_samples(struct selection *selection, unsigned int event)
{
	const struct filter *filter = selection->filter;
	const struct model *model = selection->model;
	g_autofree bool *threads = filter_threads(filter, model);
	g_autofree bool *stacks = filter_stacks(filter, model);

	selection->picks = g_new(struct pick, model->samples->len);
	for (size_t i = 0; i < model->samples->len; i++) {
		const struct model_sample *sample = model_sample(model, i);
		struct pick pick = { sample, 0 };

		if (sample->event != event ||
		    !filter_takes_cpu(filter, sample->cpu))
			continue;
		pick.weight = filter_clip(filter, sample->weight,
					  model_since(sample), sample->time);
		if (sample->state == PROF_STATE_RUNNING)
			selection->kept_weight += pick.weight;
		else
			selection->waits_kept_weight += pick.weight;
		if (!pick.weight || !threads[sample->thread] ||
		    !stacks[sample->stack] || !takes_sample(filter, sample))
			continue;
		if (filter->wall || sample->state == PROF_STATE_RUNNING)
			add_pick(selection, pick);
		else
			selection->waits_left_out++;
	}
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
	for (size_t i = 0; i < recording->tallies->len; i++) {
		const struct prof_tally *tally = &g_array_index(
			recording->tallies, struct prof_tally, i);

		if (tally->event == event &&
		    filter_takes_cpu(filter, tally->cpu))
			selection_add_tally(&selection->tally, filter, tally);
	}
}

struct selection *selection_create(const struct model *model,
				   const struct filter *filter, GError **error)
{
	struct filter resolved = *filter;
	struct selection *selection;
	unsigned int event;

	if (!find_event(model, filter, &event, error) ||
	    (filter->wall &&
	     !check_wall(model, model_event(model, event), error)) ||
	    (filter->irqs && !check_irqs(model_event(model, event), error)) ||
	    !marks_resolve(model, &resolved, error))
		return NULL;

	selection = g_new0(struct selection, 1);
	selection->model = model;
	selection->resolved = resolved;
	selection->filter = &selection->resolved;
	selection->event = model_event(model, event);
	selection->knows_idle = !filter_picks_tasks(filter) && !filter->wall;
	pick_samples(selection, event);
	for (size_t i = 0; i < model->recordings->len; i++)
		add_recording(selection, event, model_recording(model, i));
	return selection;
}

void selection_destroy(struct selection *selection)
{
	if (selection)
		g_free(selection->picks);
	g_free(selection);
}

bool *selection_frames(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree bool *seen = g_new0(bool, model->stacks->len);
	bool *frames = g_new0(bool, model->frames->len);

	for (size_t i = 0; i < selection->count; i++)
		seen[selection->picks[i].sample->stack] = true;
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
