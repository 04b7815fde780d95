// SPDX-License-Identifier: GPL-2.0
#include "analysis/ratios.h"

#include <math.h>

/* For the denominator. With fewer, the sampling error of a ratio is over 20%. */
#define LEAST_SAMPLES 25

static const char *const fractions[NR_RATIOS][2] = {
	[RATIO_IPC] = { "instructions", "cycles" },
	[RATIO_MPKI] = { "cache-misses", "instructions" },
	[RATIO_STALLED] = { PROF_EVENT_STALLS, "cycles" },
};

struct sums {
	struct ratio_key key;
	struct {
		uint64_t weight;
		uint64_t samples;
	} of[NR_RATIOS][2];
};

struct ratios {
	const struct model_event *events[NR_RATIOS];
	GHashTable *sums;
};

static guint hash_key(const void *data)
{
	const struct ratio_key *key = data;

	return g_direct_hash(key->process) + g_direct_hash(key->host) +
	       key->function * 31 + key->tid;
}

static gboolean same_key(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct ratio_key));
}

static struct sums *sums_for(struct ratios *ratios, struct ratio_key key)
{
	struct sums *sums = g_hash_table_lookup(ratios->sums, &key);

	if (!sums) {
		sums = g_new0(struct sums, 1);
		sums->key = key;
		g_hash_table_add(ratios->sums, sums);
	}
	return sums;
}

static void add_picks(struct ratios *ratios, const struct selection *selection,
		      enum ratio ratio, int side)
{
	const struct model *model = selection->model;

	for_each_pick(pick, selection) {
		const struct model_thread *thread =
			model_thread(model, pick->sample->attr->thread);
		uint32_t leaf = model_leaf(model, pick->sample->stack);
		const struct ratio_key keys[] = {
			{},
			{ .process = thread->process },
			{ .function = leaf },
			{ .process = thread->process,
			  .function = model_common(model, leaf) },
			{ .host = thread->host, .tid = thread->tid },
		};

		for (size_t k = 0; k < G_N_ELEMENTS(keys) - !thread->tid; k++) {
			struct sums *sums = sums_for(ratios, keys[k]);

			sums->of[ratio][side].weight += pick->weight;
			sums->of[ratio][side].samples++;
		}
	}
}

/* NULL if there is no such event. */
static struct selection *select_event(const struct selection *like,
				      const char *name, const char *modes)
{
	return selection_vary(like,
			      model_format(like->model, "%s%s", name, modes),
			      false, NULL);
}

/* Warns if the two did not count over the same time. */
static bool are_comparable(const struct selection *above,
			   const struct selection *below)
{
	for_each_recording(odd, above->model) {
		if (model_has_event(odd, above->event) ==
		    model_has_event(odd, below->event))
			continue;
		model_warn(
			above->model,
			"%s is not set against %s, as %s has only one of them; leave it out",
			above->event->name, below->event->name, odd->file);
		return false;
	}
	/* A throttled counter stood still for a time that nobody knows. */
	if (above->tally.throttled || below->tally.throttled) {
		model_warn(
			above->model,
			"%s is not set against %s, as the kernel throttled one; record at a lower rate",
			above->event->name, below->event->name);
		return false;
	}
	return true;
}

/* Both must have counted in the same @modes. */
static void add_ratio(struct ratios *ratios, const struct selection *selection,
		      enum ratio ratio, const char *modes)
{
	struct selection *above =
		select_event(selection, fractions[ratio][0], modes);
	struct selection *below =
		above ? select_event(selection, fractions[ratio][1], modes) :
			NULL;

	if (below && are_comparable(above, below)) {
		ratios->events[ratio] = above->event;
		add_picks(ratios, above, ratio, 0);
		add_picks(ratios, below, ratio, 1);
	}
	selection_destroy(above);
	selection_destroy(below);
}

struct ratios *ratios_create(const struct selection *selection)
{
	const char *modes = strrchr(selection->event->name, ':');
	struct ratios *ratios = g_new0(struct ratios, 1);

	ratios->sums = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	for (int ratio = 0; ratio < NR_RATIOS; ratio++)
		add_ratio(ratios, selection, ratio, modes ?: "");
	return ratios;
}

void ratios_destroy(struct ratios *ratios)
{
	g_hash_table_destroy(ratios->sums);
	g_free(ratios);
}

const struct model_event *ratios_event(const struct ratios *ratios,
				       enum ratio ratio)
{
	return ratios->events[ratio];
}

double ratios_value(const struct ratios *ratios, enum ratio ratio,
		    struct ratio_key key)
{
	const struct sums *sums = g_hash_table_lookup(ratios->sums, &key);
	double value;

	if (!sums || sums->of[ratio][1].samples < LEAST_SAMPLES)
		return NAN;
	value = (double)sums->of[ratio][0].weight / sums->of[ratio][1].weight;
	if (ratio == RATIO_MPKI)
		return 1000 * value;
	/* Two samplers can disagree by a little. */
	return ratio == RATIO_STALLED ? MIN(value, 1) : value;
}
