// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare.h"

#include <math.h>

/* The observations of one function, or of the total. */
struct observed {
	double *weights; /* by run */
	double variance[NR_SIDES]; /* of their sum */
};

static void note(struct observed *observed, const struct selection *selection,
		 const struct runs *runs, const struct pick *pick)
{
	uint32_t run = runs->of_recording[pick->sample->attr->recording];

	observed->weights[run] += pick->weight;
	observed->variance[runs->all[run].side] +=
		pick->weight * runs_variance_unit(selection, pick->sample);
}

/*
 * The variance estimated from few samples is too low: a side that was sampled
 * slowly and saw nothing proves little. So it is at least the variance that the
 * null hypothesis gives.
 */
static struct stats_noise sampling_noise(const struct change *change,
					 const struct observed *observed,
					 const struct runs *runs)
{
	double variance_unit[NR_SIDES] = {}, squares[NR_SIDES];
	double common, seen = 0;

	for (int side = 0; side < NR_SIDES; side++) {
		squares[side] = pow(runs->per_side[side], 2);
		seen += observed->variance[side] / squares[side];
	}
	for (size_t i = 0; i < runs->count; i++)
		variance_unit[runs->all[i].side] +=
			runs->all[i].variance_unit / squares[runs->all[i].side];

	/* The variance of the difference if both sides had their pooled mean. */
	common = change->mean[SIDE_BEFORE] * variance_unit[SIDE_AFTER] +
		 change->mean[SIDE_AFTER] * variance_unit[SIDE_BEFORE];
	return (struct stats_noise){ sqrt(MAX(seen, common)), INFINITY };
}

static void measure(struct change *change, const struct observed *observed,
		    const struct comparison *comparison)
{
	const size_t *count = comparison->runs.per_side;
	const double *before = observed->weights;
	const double *after = before + count[SIDE_BEFORE];

	change->mean[SIDE_BEFORE] = stats_mean(before, count[SIDE_BEFORE]);
	change->mean[SIDE_AFTER] = stats_mean(after, count[SIDE_AFTER]);
	if (!comparison->exact)
		change->sampling =
			sampling_noise(change, observed, &comparison->runs);
	if (comparison->welch)
		change->spread = stats_welch(before, count[SIDE_BEFORE], after,
					     count[SIDE_AFTER]);
}

/* The total is tested too, with as much of the risk by size as all functions. */
static void judge(struct change *change, const struct comparison *comparison,
		  size_t rows)
{
	const double *whole = comparison->total.mean;
	double both = whole[SIDE_BEFORE] + whole[SIDE_AFTER];
	double size = change->mean[SIDE_BEFORE] + change->mean[SIDE_AFTER];
	double growth = change_growth(change), chance;

	for (int side = 0; side < NR_SIDES; side++)
		change->percent[side] =
			whole[side] ? 100 * change->mean[side] / whole[side] :
				      0;

	change->part = 0.5 / (rows + 1) + (both ? 0.25 * size / both : 0);
	chance = MAX(stats_chance(change->sampling, growth),
		     comparison->welch ? stats_chance(change->spread, growth) :
					 0);
	change->p_value =
		comparison->noise_unknown ? 1 : MIN(chance / change->part, 1);
	change->significant = change->p_value < comparison->risk;
}

static int more_changed(const void *a, const void *b)
{
	const struct change *x = a, *y = b;

	return y->significant - x->significant ?:
		       heavier_first(fabs(change_growth(x)),
				     fabs(change_growth(y)));
}

static void compare(struct comparison *comparison,
		    const struct selection *selection, const GArray *matches,
		    const uint32_t *indices)
{
	const struct runs *runs = &comparison->runs;
	size_t rows = matches->len;
	g_autofree double *weights = g_new0(double, (rows + 1) * runs->count);
	g_autofree struct observed *observed =
		g_new0(struct observed, rows + 1);

	for (size_t i = 0; i <= rows; i++)
		observed[i].weights = weights + i * runs->count;
	for_each_pick(pick, selection) {
		uint32_t leaf =
			model_leaf(selection->model, pick->sample->stack);

		note(&observed[indices[leaf]], selection, runs, pick);
		note(&observed[rows], selection, runs, pick);
	}

	measure(&comparison->total, &observed[rows], comparison);
	judge(&comparison->total, comparison, rows);
	for (size_t i = 0; i < rows; i++) {
		struct change change = { .name = g_array_index(
						 matches, struct match, i) };

		measure(&change, &observed[i], comparison);
		judge(&change, comparison, rows);
		g_array_append_val(comparison->changes, change);
	}
	g_array_sort(comparison->changes, more_changed);
}

void comparison_init(struct comparison *comparison,
		     const struct selection *selection, size_t before,
		     double risk)
{
	g_autoptr(GArray) matches = array_of(struct match);
	g_autofree uint32_t *indices = NULL;

	*comparison = (struct comparison){
		.risk = risk,
		.exact = !selection_has(selection, MODEL_HAS_SAMPLING),
		.changes = array_of(struct change),
	};
	runs_init(&comparison->runs, selection, before);
	comparison->welch = comparison->runs.per_side[SIDE_BEFORE] > 1 &&
			    comparison->runs.per_side[SIDE_AFTER] > 1;
	comparison->noise_unknown = comparison->exact && !comparison->welch &&
				    selection->event->timed;
	indices = match_functions(selection, &comparison->runs, matches);
	compare(comparison, selection, matches, indices);
}

void comparison_deinit(struct comparison *comparison)
{
	g_array_unref(comparison->changes);
	runs_deinit(&comparison->runs);
}

double change_margin(const struct comparison *comparison,
		     const struct change *change)
{
	double chance = comparison->risk * change->part;

	return fmax(stats_margin(change->sampling, chance),
		    stats_margin(change->spread, chance));
}
