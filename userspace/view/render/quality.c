// SPDX-License-Identifier: GPL-2.0
/* The shares of a selection that are lost, truncated, unnamed or guessed. */
#include "view/render/summary.h"

#include "view/render/render.h"

enum shown {
	NEVER,
	UNLESS_ZERO,
	ALWAYS,
};

struct measure {
	const char *key;
	const char *words;
	enum shown shown;
	uint64_t part;
	uint64_t whole;
};

#define NR_MEASURES 9

/* A sample that was lost weighed something, even if its tally does not say what. */
static struct measure loss(const char *key, const char *words, enum shown shown,
			   uint64_t count, uint64_t weight, uint64_t kept)
{
	weight = MAX(weight, count);
	return (struct measure){ key, words, shown, weight, kept + weight };
}

static void measure(const struct selection *selection,
		    struct measure measures[NR_MEASURES])
{
	const struct prof_tally *tally = &selection->tally;
	uint64_t all = selection->weight;
	const struct measure table[NR_MEASURES] = {
		loss("lost", "lost", ALWAYS, tally->lost, tally->lost_weight,
		     selection->kept_weight),
		loss("waits_lost", "of waits lost",
		     selection->filter->wall ? UNLESS_ZERO : NEVER,
		     tally->waits_lost, tally->waits_lost_weight,
		     selection->waits_kept_weight),
		{ "truncated", "cut", ALWAYS, selection->truncated.weight,
		  all },
		/* A wait's leaf is its cause, which always has a name. */
		{ "unnamed", "unnamed", ALWAYS, selection->unnamed.weight,
		  all - selection->wait_weight },
		{ "guessed", "guessed", ALWAYS, selection->guessed.weight,
		  all },
		{ "guessed_frame", "", NEVER, selection->guessed_frame.weight,
		  all },
		{ "stale_maps", "", NEVER, selection->stale_maps.weight, all },
		{ "kernel_truncated", "cut in the kernel", UNLESS_ZERO,
		  selection->kernel_cut.weight, all },
		{ "stackless", "in waits with no stack", UNLESS_ZERO,
		  selection->stackless.weight, all },
	};

	memcpy(measures, table, sizeof(table));
}

char *quality_percent(uint64_t part, uint64_t whole)
{
	double percent = percent_of(part, MAX(part, whole));

	return part && percent < 0.1 ? g_strdup("<0.1%") :
				       g_strdup_printf("%.1f%%", percent);
}

bool quality_is_poor(const struct selection *selection)
{
	struct measure all[NR_MEASURES];

	measure(selection, all);
	for (const struct measure *one = all; one < all + NR_MEASURES; one++)
		if (one->shown != NEVER &&
		    percent_of(one->part, one->whole) >= QUALITY_NOTED_PERCENT)
			return true;
	return false;
}

void quality_print(const struct request *request)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct measure all[NR_MEASURES];

	measure(request->selection, all);
	for (const struct measure *one = all; one < all + NR_MEASURES; one++) {
		g_autofree char *percent =
			quality_percent(one->part, one->whole);

		if (one->shown == ALWAYS ||
		    (one->shown == UNLESS_ZERO && one->part))
			g_string_append_printf(text, "%s%s %s",
					       text->len ? ", " : "", percent,
					       one->words);
	}
	render_field(request, "Quality", "%s", text->str);
}

json_t *quality_json(const struct selection *selection)
{
	struct measure all[NR_MEASURES];
	json_t *json = json_object();

	measure(selection, all);
	for (const struct measure *one = all; one < all + NR_MEASURES; one++)
		json_object_set_new(
			json, one->key,
			json_real(percent_of(one->part, one->whole)));
	return json;
}
