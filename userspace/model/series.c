// SPDX-License-Identifier: GPL-2.0
#include "model/series.h"

#include "base/units.h"

/* Less is a matter of when each file was closed. */
#define LEAST_OVERLAP (50 * NS_PER_MS)

#define WAIT_PART (PROF_SAMPLE_UNFINISHED | PROF_SAMPLE_CONTINUED)

static uint64_t since(uint64_t earlier, uint64_t later)
{
	return later - MIN(earlier, later);
}

static int in_order(const void *a, const void *b)
{
	const struct model_recording *x = *(void **)a, *y = *(void **)b;

	return strcmp(x->series, y->series)	       ?:
		       smaller_first(x->part, y->part) ?:
		       smaller_first(x->started, y->started);
}

static void delay(struct model_recording *recording, uint64_t by)
{
	recording->begins += by;
	for_each_item(struct prof_tally, tally, recording->tallies) {
		tally->since += by;
		tally->time += by;
	}
	for_each_item(struct prof_note, note, recording->notes)
		note->time += by;
	for_each_item(struct prof_birth, birth, recording->births)
		birth->time += by;
}

static uint64_t ends(const struct model_recording *recording)
{
	return recording->begins + recording->duration;
}

/*
 * Where @part begins, which comes next after @before. The wall clock can step, so
 * it is used only for a stretch that no file accounts for.
 */
static uint64_t place(const struct model *model,
		      const struct model_recording *before,
		      const struct model_recording *part)
{
	uint64_t dated = before->begins + since(before->started, part->started);

	if (before->has_offset && part->has_offset)
		return before->begins + since(before->offset, part->offset);
	if (part->part == before->part)
		return dated;
	if (part->part == before->part + 1 && before->end_reason)
		return ends(before);
	if (dated + LEAST_OVERLAP < ends(before))
		model_warn(
			model,
			"the clock was set back between %s and %s, so the time between them is unknown, and is taken as none",
			before->file, part->file);
	return MAX(dated, ends(before));
}

/* @parts are by series, and then in their order. */
static void line_up(const struct model *model, const GPtrArray *parts)
{
	const struct model_recording *first = NULL, *latest = NULL;
	bool warned = false;

	for (size_t i = 0; i < parts->len; i++) {
		struct model_recording *part = parts->pdata[i];

		if (!first || first->series != part->series) {
			first = latest = part;
			continue;
		}
		part->leader = first->leader;
		delay(part, place(model, parts->pdata[i - 1], part));
		if (!warned && part->begins + LEAST_OVERLAP < ends(latest)) {
			model_warn(
				model,
				"%s and %s overlap in time, so some samples count twice",
				latest->file, part->file);
			warned = true;
		}
		if (ends(part) > ends(latest))
			latest = part;
	}
}

/* Which thread was in which state at @time, on which series' clock. */
static char *seam_key(const struct model *model,
		      const struct model_sample *wait, uint64_t time)
{
	return g_strdup_printf(
		"%u %u %u %" G_GUINT64_FORMAT,
		model_recording(model, wait->attr->recording)->leader,
		model_thread(model, wait->attr->thread)->identity, wait->state,
		time);
}

int series_earlier_first(const void *a, const void *b)
{
	const struct model_sample *x = *(void **)a, *y = *(void **)b;

	return smaller_first(x->time, y->time);
}

/* The last part stands for all, since only it knows how the wait ended. The rest get no weight. */
static void join_parts(const struct model *model, GPtrArray *parts)
{
	g_autoptr(GHashTable) unfinished =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	g_ptr_array_sort(parts, series_earlier_first);
	for_each_pointer(struct model_sample, part, parts) {
		g_autofree char *start =
			seam_key(model, part, model_since(part));
		struct model_sample *before =
			g_hash_table_lookup(unfinished, start);

		if (before && part->flags & PROF_SAMPLE_CONTINUED) {
			part->weight += before->weight;
			model_own_attr(model, part)->span += before->attr->span;
			part->flags &= before->flags | ~PROF_SAMPLE_CONTINUED;
			before->weight = 0;
			g_hash_table_remove(unfinished, start);
		}
		if (part->flags & PROF_SAMPLE_UNFINISHED)
			g_hash_table_insert(unfinished,
					    seam_key(model, part, part->time),
					    part);
	}
}

static void join_waits(struct model *model)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();
	size_t kept = 0;

	for_each_item(struct model_sample, sample, model->samples)
		if (sample->flags & WAIT_PART)
			g_ptr_array_add(parts, sample);
	join_parts(model, parts);
	for_each_item(struct model_sample, sample, model->samples)
		if (sample->weight || !(sample->flags & WAIT_PART))
			*model_sample(model, kept++) = *sample;
	g_array_set_size(model->samples, kept);
}

void series_join(struct model *model)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();

	for_each_recording(recording, model)
		if (recording->series)
			g_ptr_array_add(parts, recording);
	g_ptr_array_sort(parts, in_order);
	line_up(model, parts);
	if (parts->len <= 1)
		return;
	for (size_t i = 0; i < model->samples->len; i++) {
		struct model_sample *sample = model_sample(model, i);

		sample->time +=
			model_recording(model, sample->attr->recording)->begins;
	}
	join_waits(model);
}

void series_delay(struct model *model, const uint64_t *delays)
{
	for_each_recording(recording, model)
		delay(recording, delays[recording->leader]);
	for_each_sample(sample, model)
		sample->time +=
			delays[model_recording(model, sample->attr->recording)
				       ->leader];
}

static int by_clock(const void *a, const void *b)
{
	const struct model_recording *x = a, *y = b;

	return smaller_first(x->leader, y->leader) ?:
		       smaller_first(x->begins, y->begins);
}

GArray *series_in_order(const struct model *model)
{
	GArray *sorted = array_of(struct model_recording);

	g_array_append_vals(sorted, model->recordings->data,
			    model->recordings->len);
	g_array_sort(sorted, by_clock);
	return sorted;
}

bool series_is_all(const struct model *model)
{
	for (size_t i = 1; i < model->recordings->len; i++)
		if (model_recording(model, i)->leader !=
		    model_recording(model, 0)->leader)
			return false;
	return true;
}
