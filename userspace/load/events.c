// SPDX-License-Identifier: GPL-2.0
/* Reads descriptions, and makes one table of the events of all recordings. */
#include "load/visitor.h"

#define MAX_EVENTS 1024
#define MAX_TICK_SHIFT 16

/* A file may hold anything under any key. */
static const char *string_at(json_t *json, const char *key)
{
	return json_string_value(json_object_get(json, key));
}

static uint64_t count_at(json_t *json, const char *key)
{
	return MAX(json_integer_value(json_object_get(json, key)), 0);
}

static bool is_probe(const char *source)
{
	static const char *const probes[] = { "tracepoint", "kprobe", "uprobe",
					      "sdt", NULL };

	return g_strv_contains(probes, source);
}

static unsigned int capabilities_of(const struct model_event *event)
{
	unsigned int has = MODEL_HAS_SAMPLING | MODEL_HAS_ADDRESSES |
			   MODEL_HAS_STATES | MODEL_HAS_KERNEL;

	if (!strcmp(event->source, PROF_SOURCE_HOOKS))
		return MODEL_HAS_CALL_COUNTS;
	if (event->probe || g_str_has_suffix(event->source, "nmi") ||
	    !strcmp(event->source, "software"))
		has |= MODEL_HAS_IRQS_OFF;
	return has;
}

/* @json is NULL for an event whose description is lost. */
static struct model_event read_event(const struct model *model, json_t *json)
{
	const char *counters = string_at(json, "counters");
	struct model_event event = {
		.name = model_text(model, string_at(json, "name") ?: "unknown"),
		.unit = model_text(model, string_at(json, "unit") ?: ""),
		.source = model_text(model,
				     string_at(json, "source") ?: "unknown"),
		.period = count_at(json, "period"),
	};

	event.counters = model_text(model, counters ?: event.name);
	event.timed = !strcmp(event.unit, "ns");
	event.probe = is_probe(event.source);
	event.on_function = g_str_has_suffix(event.source, "probe");
	event.has = capabilities_of(&event);
	return event;
}

static struct model_ticks read_ticks(json_t *json)
{
	struct model_ticks ticks = {
		.seed = g_ascii_strtoull(string_at(json, "seed") ?: "", NULL,
					 16),
		.period = count_at(json, "period"),
		.origin = count_at(json, "origin"),
		.shift = MIN(count_at(json, "shift"), MAX_TICK_SHIFT),
	};

	return ticks.period <= UINT32_MAX ? ticks : (struct model_ticks){};
}

void events_describe(const struct model *model,
		     struct model_recording *recording, json_t *json)
{
	json_t *events = json_object_get(json, "events");

	json_decref(recording->description);
	recording->description = json_incref(json);
	recording->release = model_raw(model, string_at(json, "kernel"));
	recording->series = model_raw(model, string_at(json, "series"));
	recording->part = count_at(json, "part");
	recording->offset = count_at(json, "offset");
	recording->started = count_at(json, "started");
	recording->cpu_count = count_at(json, "cpus");
	recording->command_pid = json_integer_value(
		json_array_get(json_object_get(json, "pids"), 0));
	recording->ticks = read_ticks(json_object_get(json, "ticks"));
	recording->has_offset =
		json_is_integer(json_object_get(json, "offset"));
	recording->system_wide = !g_strcmp0(string_at(json, "scope"), "system");
	recording->of_command = !g_strcmp0(string_at(json, "scope"), "command");
	recording->wall = json_is_true(json_object_get(json, "wall"));
	recording->cpus_unknown =
		json_is_true(json_object_get(json, "cpus_unknown"));
	recording->open_waits =
		json_is_true(json_object_get(json, "open_waits"));
	recording->snapshot = json_is_true(json_object_get(json, "snapshot"));
	recording->counts_calls = !g_strcmp0(string_at(json, "kind"), "calls");
	recording->backend = model_raw(model, recording->counts_calls ?
						      NULL :
					      string_at(json, "backend") ?:
						      "module");
	recording->lacks_wakers =
		strcmp(recording->backend ?: "module", "module");
	recording->lacks = model_raw(model, string_at(json, "lacks"));
	recording->missed_calls =
		json_is_true(json_object_get(json, "uncounted"));
	recording->covers |= !!json_object_get(json, "cover");

	g_array_set_size(recording->events, json_array_size(events));
	for (size_t i = 0; i < recording->events->len; i++)
		g_array_index(recording->events, struct model_event, i) =
			read_event(model, json_array_get(events, i));
}

static uint16_t add_event(struct model *model, struct model_event event)
{
	unsigned int i;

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
		known->has = capabilities_of(known);
		return i;
	}
	if (i <= MAX_EVENTS)
		g_array_append_val(model->events, event);
	return MIN(i, MAX_EVENTS);
}

static uint16_t translate(struct model *model, GArray *numbers, uint32_t event)
{
	return event < numbers->len ? g_array_index(numbers, uint16_t, event) :
				      add_event(model, read_event(model, NULL));
}

/* @next is the recording's first sample; returns the one after its last. */
static size_t merge_recording(struct model *model, unsigned int index,
			      size_t next)
{
	g_autoptr(GArray) numbers = array_of(uint16_t);
	struct model_recording *recording = model_recording(model, index);

	for_each_item(struct model_event, event, recording->events) {
		uint16_t number = add_event(model, *event);

		g_array_append_val(numbers, number);
	}
	for_each_item(struct prof_tally, tally, recording->tallies)
		tally->event = translate(model, numbers, tally->event);
	for (; next < model->samples->len; next++) {
		struct model_sample *sample = model_sample(model, next);
		struct sample_attr attr = *sample->attr;

		if (attr.recording != index)
			break;
		attr.event = translate(model, numbers, attr.event);
		if (attr.event != sample->attr->event)
			sample->attr = attrs_share(model->attrs, &attr);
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

	for_each_sample(sample, model) {
		if (sample->attr->event != index || !sample->weight)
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

bool events_merge(struct model *model, GError **error)
{
	size_t next = 0;

	for (unsigned int i = 0; i < model->recordings->len; i++)
		next = merge_recording(model, i, next);
	if (!model->events->len)
		add_event(model, read_event(model, NULL));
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
