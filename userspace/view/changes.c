// SPDX-License-Identifier: GPL-2.0
#include "view/changes.h"

#include <math.h>

#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/render/text_table.h"

#define LARGE_CHANGE 0.2 /* of the total before */
#define LARGE_RATIO 2
#define LEAST_ROWS 10
#define LEAST_PERCENT 0.1

char *changes_label(const struct change *change)
{
	double before = change->mean[SIDE_BEFORE];
	double after = change->mean[SIDE_AFTER];

	if (!before || !after)
		return g_strdup(after ? "new" : before ? "gone" : "");
	if (after >= 10 * before)
		return g_strdup_printf("x%.0f", after / before);
	return g_strdup_printf("%+.1f%%", 100 * (after - before) / before);
}

bool changes_reach(const struct change *change, double percent)
{
	return MAX(change->percent[SIDE_BEFORE], change->percent[SIDE_AFTER]) >=
	       percent;
}

static const struct change *change_at(const struct comparison *comparison,
				      size_t index)
{
	return &g_array_index(comparison->changes, struct change, index);
}

/* "3.7 times faster", or for a smaller change or a count "10.2% up". The caller frees it. */
static char *spell_growth(const struct change *total, bool timed)
{
	double before = total->mean[SIDE_BEFORE];
	double after = total->mean[SIDE_AFTER];
	double ratio;

	if (before == after)
		return g_strdup("the same");
	if (!before || !after)
		return changes_label(total);
	ratio = MAX(before, after) / MIN(before, after);
	if (timed && ratio >= LARGE_RATIO)
		return g_strdup_printf("%.1f times %s", ratio,
				       after > before ? "slower" : "faster");
	return g_strdup_printf("%.1f%% %s%s",
			       100 * fabs(after - before) / before,
			       after > before ? "more" : "less",
			       timed ? " time" : "");
}

static void print_total(const struct request *request,
			const struct comparison *comparison)
{
	const struct selection *selection = request->selection;
	const struct change *total = &comparison->total;
	g_autofree char *growth = spell_growth(total, selection->event->timed);
	g_autofree char *before =
		amount_text(selection, ceil(total->mean[SIDE_BEFORE]));
	g_autofree char *after =
		amount_text(selection, ceil(total->mean[SIDE_AFTER]));
	const char *judged = total->significant ? ", beyond noise" :
						  ", within noise";

	render_field(
		request, "Total", "%s%s: from %s to %s%s", growth,
		comparison->noise_unknown || !change_growth(total) ? "" :
								     judged,
		before, after,
		!selection->event->timed ||
				!selection_has(selection, MODEL_HAS_STATES) ?
			"" :
		selection->filter->wall ? " of wall-clock time" :
					  " of CPU time");
}

static void print_side(const struct request *request, const struct runs *runs,
		       enum side side)
{
	const struct run *first =
		runs->all + side * runs->per_side[SIDE_BEFORE];
	const char *label = side == SIDE_BEFORE ? "Before" : "After";
	size_t count = runs->per_side[side];
	uint64_t picks = 0, weight = 0, duration = 0;
	g_autofree char *extent = NULL;

	for (size_t i = 0; i < count; i++) {
		picks += first[i].picks;
		weight += first[i].weight;
		duration += first[i].duration;
	}
	count = MAX(count, 1);
	extent = amount_extent(request->selection, picks / count,
			       weight / count, duration / count);
	if (count < 2)
		render_field(request, label, "%s: %s", first->file, extent);
	else
		render_field(request, label,
			     "%zu runs, %s first: on average %s", count,
			     first->file, extent);
}

static void print_noise(const struct request *request,
			const struct comparison *comparison)
{
	const char *test =
		comparison->exact ?
			"by Welch's test" :
			"by Welch's test, and at least sampling error";

	if (comparison->exact && !comparison->welch) {
		render_field(request, "Noise", "none, as the counts are exact");
		return;
	}
	render_field(
		request, "Noise",
		"%s, at %g%% confidence for all rows together%s",
		comparison->welch ? test : "sampling error only",
		100 * (1 - comparison->risk),
		comparison->welch ?
			"" :
			". How much runs vary is unknown: for that, give several a side.");
}

/* So that a weak test is not taken for proof that nothing changed. */
static void print_doubt(const struct request *request,
			const struct change *total)
{
	g_autofree char *label = changes_label(total);

	if (!total->significant &&
	    fabs(change_growth(total)) >
		    LARGE_CHANGE * total->mean[SIDE_BEFORE])
		render_field(
			request, "Unsure",
			"the total's change (%s) is large, but so is the noise; record more or longer runs, on a quiet machine",
			label);
}

static void print_verdict(const struct request *request,
			  const struct comparison *comparison)
{
	size_t count = comparison->changes->len, grown = 0, shrunk = 0;
	bool timed = request->selection->event->timed;

	for (size_t i = 0; i < count && change_at(comparison, i)->significant;
	     i++) {
		grown += change_growth(change_at(comparison, i)) > 0;
		shrunk += change_growth(change_at(comparison, i)) < 0;
	}
	if (grown || shrunk)
		render_field(
			request, "Result",
			"%zu %s and %zu %s beyond noise (*), of %zu function%s",
			grown, timed ? "slower" : "up", shrunk,
			timed ? "faster" : "down", count,
			count == 1 ? "" : "s");
	else
		render_field(
			request, "Result", "%s beyond noise",
			comparison->total.significant ?
				"the total (*), but no one function, changed" :
				"nothing changed");
	print_doubt(request, &comparison->total);
	print_noise(request, comparison);
}

static void add_means(struct table *table, const struct selection *selection,
		      const struct change *change)
{
	for (int side = 0; side < NR_SIDES; side++)
		table_take(table,
			   amount_text(selection, ceil(change->mean[side])));
	table_take(table, changes_label(change));
}

static void add_shares(struct table *table, const struct change *change)
{
	double after = change->percent[SIDE_AFTER];
	double points = after - change->percent[SIDE_BEFORE];

	table_add(table, "%.1f%%", after);
	table_add(table, "%+.1f", fabs(points) < 0.05 ? 0 : points);
}

const char *changes_name(const struct model *model,
			 const struct comparison *comparison,
			 const struct change *change)
{
	const struct match *name = &change->name;

	for_each_item(const struct change, other, comparison->changes)
		if (other != change && other->name.function == name->function)
			return model_format(model, "%s (%s)", name->function,
					    name->object);
	return name->function;
}

static void add_change(struct table *table, const struct request *request,
		       const struct comparison *comparison,
		       const struct change *change)
{
	double before = change->mean[SIDE_BEFORE];
	double noise = 100 * change_margin(comparison, change);

	add_means(table, request->selection, change);
	table_add(table, "%s", change->significant ? "*" : " ");
	if (!comparison->noise_unknown && noise < 1000 * before)
		table_add(table, "%.*f%%", noise < 100 * before,
			  noise / before);
	else
		table_add_blanks(table, 1);
	add_shares(table, change);
	if (!g_strcmp0(change->name.function, MATCH_UNNAMED)) {
		table_add_rest(table, MATCH_UNNAMED " in %s",
			       change->name.object);
		return;
	}
	table_add(table, "%s",
		  changes_name(request->model, comparison, change) ?:
								     "(total)");
	table_add(table, "%s", change->name.object ?: "");
}

/* As with request_shows(), a flat profile still gets some rows. */
static bool is_shown(const struct request *request, const struct change *change,
		     size_t index)
{
	return changes_reach(change, request->min_percent) ||
	       (!request->min_percent_given &&
		(change->significant ||
		 (index < LEAST_ROWS && changes_reach(change, LEAST_PERCENT))));
}

static void print_table(const struct request *request,
			const struct comparison *comparison)
{
	static const struct table_column columns[] = {
		{ .title = "before", .right = true },
		{ .title = "after", .right = true },
		{ .title = "change", .right = true },
		{ .title = "" },
		{ .title = "noise", .right = true },
		{ .title = "share", .right = true },
		{ .title = "+/-", .right = true },
		{ .title = "function", .share = 3 },
		{ .title = "object", .spare = true },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));
	struct change rest = {};
	size_t small = 0;

	add_change(table, request, comparison, &comparison->total);
	for (size_t i = 0; i < comparison->changes->len; i++) {
		const struct change *change = change_at(comparison, i);

		if (is_shown(request, change, i)) {
			add_change(table, request, comparison, change);
			continue;
		}
		for (int side = 0; side < NR_SIDES; side++) {
			rest.mean[side] += change->mean[side];
			rest.percent[side] += change->percent[side];
		}
		small++;
	}
	if (small) {
		add_means(table, request->selection, &rest);
		table_add_blanks(table, 2);
		add_shares(table, &rest);
		table_add_rest(table, "(%zu under %g%%)", small,
			       request->min_percent);
	}
	fputc('\n', request->out);
	table_finish(table, request);
}

void changes_print(const struct request *request,
		   const struct comparison *comparison)
{
	print_total(request, comparison);
	if (comparison->noise_unknown)
		render_field(
			request, "Noise",
			"unknown, so no change is marked; give several runs a side, or compare counts with -e calls");
	else
		print_verdict(request, comparison);
	print_side(request, &comparison->runs, SIDE_BEFORE);
	print_side(request, &comparison->runs, SIDE_AFTER);
	summary_print_quality(request);
	if (comparison->changes->len)
		print_table(request, comparison);
}

static json_t *change_json(const struct comparison *comparison,
			   const struct change *change)
{
	double before = change->mean[SIDE_BEFORE];

	return json_pack(
		"{s:s*, s:s*, s:f, s:f, s:o?, s:f, s:f, s:f, s:f, s:b}",
		"function", change->name.function, "object",
		change->name.object, "before_weight", before, "after_weight",
		change->mean[SIDE_AFTER], "change_percent",
		before ? json_real(100 * change_growth(change) / before) : NULL,
		"before_percent", change->percent[SIDE_BEFORE], "after_percent",
		change->percent[SIDE_AFTER], "noise_weight",
		change_margin(comparison, change), "p_value", change->p_value,
		"significant", change->significant);
}

static json_t *side_json(const struct runs *runs, enum side side)
{
	json_t *list = json_array();

	for (size_t i = 0; i < runs->count; i++) {
		const struct run *run = &runs->all[i];
		json_t *json;

		if (run->side != side)
			continue;
		json = json_pack("{s:s, s:s, s:f, s:f, s:b}", "file", run->file,
				 "host", run->host, "duration",
				 render_seconds(run->duration), "lost_percent",
				 run->lost_percent, "complete", run->complete);
		render_set_count(json, "samples", run->picks);
		render_set_count(json, "weight", run->weight);
		json_array_append_new(list, json);
	}
	return list;
}

static const char *test_name(const struct comparison *comparison)
{
	if (comparison->welch)
		return "welch";
	if (comparison->noise_unknown)
		return "none";
	return comparison->exact ? "exact" : "sampling";
}

json_t *changes_json(const struct request *request,
		     const struct comparison *comparison)
{
	json_t *json = summary_json(request->selection), *list = json_array();

	for_each_item(struct change, change, comparison->changes)
		if (changes_reach(change, request->min_percent))
			json_array_append_new(list,
					      change_json(comparison, change));
	json_extend(json, "{s:o, s:o, s:s, s:f, s:o, s:o}", "before",
		    side_json(&comparison->runs, SIDE_BEFORE), "after",
		    side_json(&comparison->runs, SIDE_AFTER), "test",
		    test_name(comparison), "confidence_percent",
		    100 * (1 - comparison->risk), "total",
		    change_json(comparison, &comparison->total), "functions",
		    list);
	return json;
}
