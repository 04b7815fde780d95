// SPDX-License-Identifier: GPL-2.0
#include "model/events.h"

#define MAX_EVENTS 1024

static const char *text_of(const struct model *model, json_t *event,
			   const char *key, const char *otherwise)
{
	const char *text = json_string_value(json_object_get(event, key));

	return model_text(model, text ? text : otherwise);
}

static bool is_probe(const char *source)
{
	static const char *const probes[] = { "tracepoint", "kprobe", "uprobe",
					      "sdt", NULL };

	return g_strv_contains(probes, source);
}

/* @json is NULL for an event whose description is lost. */
static uint16_t add_event(struct model *model, json_t *json)
{
	json_int_t period = json_integer_value(json_object_get(json, "period"));
	struct model_event event = {
		.name = text_of(model, json, "name", "unknown"),
		.unit = text_of(model, json, "unit", ""),
		.source = text_of(model, json, "source", "unknown"),
		.period = MAX(period, 0),
	};
	unsigned int i;

	event.probe = is_probe(event.source);
	event.counters = text_of(model, json, "counters", event.name);
	for (i = 0; i < model->events->len; i++) {
		struct model_event *known = model_event(model, i);

		if (known->name != event.name || known->unit != event.unit)
			continue;
		known->uneven |= known->period != event.period;
		if (!known->period ||
		    (event.period && event.period < known->period))
			known->period = event.period;
		if (known->source != event.source)
			known->source = model_text(model, "several sources");
		return i;
	}
	if (i <= MAX_EVENTS)
		g_array_append_val(model->events, event);
	return MIN(i, MAX_EVENTS);
}

static uint16_t translate(struct model *model, GArray *numbers, uint32_t event)
{
	return event < numbers->len ? g_array_index(numbers, uint16_t, event) :
				      add_event(model, NULL);
}

/* @next is the recording's first sample; returns the one after its last. */
static size_t merge_recording(struct model *model, unsigned int index,
			      size_t next)
{
	g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(uint16_t));
	struct model_recording *recording = model_recording(model, index);
	json_t *events = json_object_get(recording->description, "events");

	for (size_t i = 0; i < json_array_size(events); i++) {
		uint16_t number = add_event(model, json_array_get(events, i));

		g_array_append_val(numbers, number);
	}
	for (size_t i = 0; i < recording->tallies->len; i++) {
		struct prof_tally *tally = &g_array_index(recording->tallies,
							  struct prof_tally, i);

		tally->event = translate(model, numbers, tally->event);
	}
	for (; next < model->samples->len; next++) {
		struct model_sample *sample = model_sample(model, next);

		if (sample->recording != index)
			break;
		sample->event = translate(model, numbers, sample->event);
	}
	return next;
}

/*
 * With no period stated, the lightest sample of time is taken for a nominal one.
 * A counter that ran at a rate had every period, so there the mean is.
 */
static void find_period(struct model *model, unsigned int index)
{
	struct model_event *event = model_event(model, index);
	uint64_t least = UINT64_MAX, count = 0;
	unsigned __int128 sum = 0;

	for (size_t i = 0; i < model->samples->len; i++) {
		const struct model_sample *sample = model_sample(model, i);

		if (sample->event != index || !sample->weight)
			continue;
		least = MIN(least, sample->weight);
		sum += sample->weight;
		count++;
	}
	if (!count)
		event->period = 1;
	else
		event->period = strcmp(event->unit, "count") ? least :
							       sum / count;
}

static bool has_event(const struct model *model,
		      const struct model_recording *recording,
		      const struct model_event *event)
{
	json_t *events = json_object_get(recording->description, "events");

	for (size_t i = 0; i < json_array_size(events); i++)
		if (text_of(model, json_array_get(events, i), "name",
			    "unknown") == event->name)
			return true;
	return false;
}

const struct model_recording *model_has_only_one(const struct model *model,
						 const struct model_event *a,
						 const struct model_event *b)
{
	for (size_t i = 0; i < model->recordings->len; i++) {
		const struct model_recording *recording =
			model_recording(model, i);

		if (has_event(model, recording, a) !=
		    has_event(model, recording, b))
			return recording;
	}
	return NULL;
}

void model_check_event(const struct model *model,
		       const struct model_event *event)
{
	const struct model_recording *example = NULL;
	size_t lacking = 0;

	for (size_t i = 0;
	     model->recordings->len > 1 && i < model->recordings->len; i++) {
		const struct model_recording *recording =
			model_recording(model, i);

		if (recording->description &&
		    !has_event(model, recording, event) && !lacking++)
			example = recording;
	}
	if (example)
		model_warn(
			model,
			"the event '%s' is missing from %zu of the %u recordings, such as %s%s, so those add nothing",
			event->name, lacking, model->recordings->len,
			example->file, model_on_host(model, example->host));
}

bool model_sees_irqs_off(const struct model_event *event)
{
	return event->probe || g_str_has_suffix(event->source, "nmi") ||
	       !strcmp(event->source, "software");
}

static unsigned __int128 sum_of_tally(const struct prof_tally *tally)
{
	return (unsigned __int128)tally->taken + tally->lost +
	       tally->lost_weight + tally->idle + tally->idle_weight +
	       tally->late + tally->slowed + tally->cost + tally->waits_taken +
	       tally->waits_lost + tally->waits_lost_weight + tally->unsampled +
	       tally->throttled;
}

/* If all the amounts together fit in 63 bits, so does any sum that a view takes. */
static bool amounts_fit(const struct model *model)
{
	unsigned __int128 sum = 0;

	for (size_t i = 0; i < model->samples->len; i++)
		sum += model_sample(model, i)->weight;
	for (size_t i = 0; i < model->recordings->len; i++) {
		const GArray *tallies = model_recording(model, i)->tallies;

		sum += model_recording(model, i)->duration;
		for (size_t j = 0; j < tallies->len; j++)
			sum += sum_of_tally(
				&g_array_index(tallies, struct prof_tally, j));
	}
	return sum <= INT64_MAX;
}

bool model_merge_events(struct model *model, GError **error)
{
	size_t next = 0;

	for (unsigned int i = 0; i < model->recordings->len; i++)
		next = merge_recording(model, i, next);
	if (!model->events->len)
		add_event(model, NULL);
	if (model->events->len > MAX_EVENTS)
		return fail(
			error,
			"the files have more than %d different events; give fewer files",
			MAX_EVENTS);

	if (!amounts_fit(model))
		return fail(
			error,
			"the times and counts add up to over 2^63, or 292 years; give fewer files, or record for less long");

	for (unsigned int i = 0; i < model->events->len; i++)
		if (!model_event(model, i)->period)
			find_period(model, i);
	return true;
}
