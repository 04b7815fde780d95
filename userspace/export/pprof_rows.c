// SPDX-License-Identifier: GPL-2.0
#include "export/pprof_rows.h"

#include "export/common.h"
#include "format/pairs.h"

/* Pyroscope drops the innermost frames of a deeper stack, and refuses a longer label. */
#define MAX_DEPTH 1000
#define MAX_LABEL 2048

/*
 * A function keeps its own time exactly, at the cost of a row, unless it weighs this
 * many times less than a group of thinned rows.
 */
#define FUNCTION_ADVANTAGE 8

#define OTHER "[other]"

/* Light rows that are becoming one. */
struct group {
	struct pprof_row drawn;
	uint32_t function; /* of the last to join */
	bool several;
	bool pooled; /* they end in different functions */
};

struct order {
	const struct pprof_rows *rows;
	uint32_t *ranks; /* by node, depth first */
};

#define series_at(rows, n) \
	(&g_array_index((rows)->series, struct pprof_series, n))

static const char *bounded(const struct model *model, const char *label)
{
	g_autofree char *start = NULL;

	if (strlen(label) <= MAX_LABEL)
		return label;
	start = g_strndup(label,
			  g_utf8_prev_char(label + MAX_LABEL - 2) - label);
	return model_format(model, "%s..", start);
}

/* PIDs, TIDs and many names of threads never recur, so a store would run out of series. */
static struct model_thread lasting_labels(const struct model *model,
					  const struct model_thread *thread)
{
	return (struct model_thread){
		.name = "",
		.process = bounded(model, thread->process),
		.cgroup = bounded(model, thread->cgroup),
		.host = bounded(model, thread->host),
	};
}

static void find_series(struct pprof_rows *rows, bool lasting)
{
	const struct model *model = rows->selection->model;
	g_autofree uint64_t *weights = g_new0(uint64_t, model->threads->len);
	g_autoptr(GHashTable) known = string_table();

	for_each_pick(pick, rows->selection)
		weights[pick->sample->attr->thread] += pick->weight;
	for (uint32_t i = 1; i < model->threads->len; i++) {
		struct model_thread labels = *model_thread(model, i);
		struct pprof_series *series;
		char *key;

		if (!weights[i])
			continue;
		if (lasting)
			labels = lasting_labels(model, &labels);
		key = g_strdup_printf("%u %u %p %p %p %p", labels.pid,
				      labels.tid, labels.name, labels.process,
				      labels.cgroup, labels.host);
		rows->series_of[i] =
			intern_number(known, key, rows->series->len + 1) - 1;
		series = array_slot(rows->series, rows->series_of[i]);
		series->labels = labels;
		series->weight += weights[i];
	}
}

/* The heaviest stay, and the last place goes to the sum of all others. */
static void limit_series(struct pprof_rows *rows, uint32_t most)
{
	g_autoptr(GArray) all = rows->series;
	g_autoptr(GPtrArray) order = g_ptr_array_new();
	g_autofree uint32_t *places = g_new(uint32_t, all->len);
	struct pprof_series *other;

	for_each_item(struct pprof_series, series, all)
		g_ptr_array_add(order, series);
	sort_heaviest_pointers(order, struct pprof_series, weight);

	rows->series = array_of(struct pprof_series);
	rows->merged_series = all->len - most + 1;
	for (uint32_t i = 0; i < all->len; i++) {
		const struct pprof_series *series = order->pdata[i];

		places[series - (struct pprof_series *)all->data] =
			MIN(i, most - 1);
		if (i < most) {
			g_array_append_vals(rows->series, series, 1);
			continue;
		}
		other = series_at(rows, most - 1);
		other->weight += series->weight;
		other->labels.process = OTHER;
		other->labels.cgroup = "";
		if (other->labels.host != series->labels.host)
			other->labels.host = OTHER;
	}
	for (size_t i = 1; i < rows->selection->model->threads->len; i++)
		rows->series_of[i] = places[rows->series_of[i]];
}

/* With @by_line, each frame is labelled with the first of its function and line. */
static void build_tree(struct pprof_rows *rows)
{
	const struct model *model = rows->selection->model;
	g_autofree bool *selected = selection_frames(rows->selection);
	g_autofree uint32_t *labels = g_new0(uint32_t, model->frames->len);
	g_autofree uint32_t *firsts = g_new0(uint32_t, model->frames->len);
	struct pairs places;

	pairs_init(&places);
	for (uint32_t i = 1; i < model->frames->len; i++) {
		uint32_t place;

		if (!selected[i])
			continue;
		place = pairs_intern(&places, model_frame(model, i)->function,
				     rows->by_line ? source_line_of(model, i) :
						     i);
		firsts[place] = firsts[place] ?: i;
		labels[i] = firsts[place];
	}
	pairs_deinit(&places);
	if (rows->tree)
		calltree_destroy(rows->tree);
	rows->tree = calltree_create(rows->selection, NULL, labels);
}

static void sum_rows(struct pprof_rows *rows)
{
	const struct selection *selection = rows->selection;
	struct pairs keys;

	build_tree(rows);
	pairs_init(&keys);
	g_array_set_size(rows->rows, 0);
	for_each_pick(pick, selection) {
		uint32_t node = rows->tree->leaves[pick - selection->picks];
		uint32_t series = rows->series_of[pick->sample->attr->thread];
		struct pprof_row *row = array_slot(
			rows->rows, pairs_intern(&keys, node, series) - 1);

		row->node = node;
		row->series = series;
		row->count++;
		row->weight += pick->weight;
	}
	pairs_deinit(&keys);
}

void pprof_rows_init(struct pprof_rows *rows, const struct selection *selection,
		     const struct export_options *options)
{
	uint32_t most = MIN(options->max_series, options->max_rows);

	*rows = (struct pprof_rows){
		.selection = selection,
		.rows = array_of(struct pprof_row),
		.series = array_of(struct pprof_series),
		.series_of = g_new0(uint32_t, selection->model->threads->len),
		.max_depth = options->fit ? MAX_DEPTH : UINT32_MAX,
	};
	find_series(rows, options->fit);
	if (options->fit && rows->series->len > most)
		limit_series(rows, most);
	sum_rows(rows);
}

void pprof_rows_deinit(struct pprof_rows *rows)
{
	calltree_destroy(rows->tree);
	g_free(rows->series_of);
	g_array_unref(rows->series);
	g_array_unref(rows->rows);
	g_clear_pointer(&rows->unthinned, g_array_unref);
}

static uint32_t function_of(const struct pprof_rows *rows,
			    const struct pprof_row *row)
{
	return model_frame(rows->selection->model,
			   rows->tree->nodes[row->node].label)
		->function;
}

static int in_order(const void *a, const void *b, void *data)
{
	const struct pprof_row *x = a, *y = b;
	const struct order *order = data;

	if (x->series != y->series)
		return smaller_first(x->series, y->series);
	return smaller_first(function_of(order->rows, x), function_of(order->rows, y)) ?:
		       smaller_first(order->ranks[x->node],
				     order->ranks[y->node]);
}

/* Neighbours then share most of their callers, so a draw among them changes least. */
static void start_thinning(struct pprof_rows *rows)
{
	g_autofree uint32_t *ranks = g_new0(uint32_t, rows->tree->nr_nodes + 1);
	struct calltree_walk walk = { .root = rows->tree->groups->root };

	for (uint32_t rank = 0; calltree_step(rows->tree, &walk);)
		if (!walk.leaving)
			ranks[walk.node] = rank++;
	rows->unthinned = g_array_copy(rows->rows);
	g_array_sort_with_data(rows->unthinned, in_order,
			       &(struct order){ rows, ranks });
	rows->least = UINT64_MAX;
	for_each_item(const struct pprof_row, row, rows->rows)
		rows->least = MIN(rows->least, row->weight);
}

static void close_group(struct pprof_rows *rows, struct group *group)
{
	if (group->drawn.count)
		g_array_append_val(rows->rows, group->drawn);
	rows->thinned_weight += group->several ? group->drawn.weight : 0;
	rows->pooled_weight += group->pooled ? group->drawn.weight : 0;
	*group = (struct group){};
}

static void join_group(struct pprof_rows *rows, struct group *group,
		       const struct pprof_row *row, GRand *random)
{
	struct pprof_row *drawn = &group->drawn;

	group->several = drawn->count;
	group->pooled |= drawn->count &&
			 group->function != function_of(rows, row);
	group->function = function_of(rows, row);
	drawn->series = row->series;
	drawn->count += row->count;
	drawn->weight += row->weight;
	if (!group->several ||
	    g_rand_double(random) * drawn->weight < row->weight)
		drawn->node = row->node;
	if (drawn->weight >= rows->least)
		close_group(rows, group);
}

/* The end of the rows that have the series and function of @first, and their @weight. */
static const struct pprof_row *end_of_function(const struct pprof_rows *rows,
					       const struct pprof_row *first,
					       uint64_t *weight)
{
	const struct pprof_row *row = first,
			       *end = (void *)rows->unthinned->data;

	end += rows->unthinned->len;
	for (*weight = 0; row < end && row->series == first->series &&
			  function_of(rows, row) == function_of(rows, first);
	     row++)
		*weight += row->weight;
	return row;
}

/* The same input gives the same file, but each file of a series has draws of its own. */
static void thin(struct pprof_rows *rows)
{
	const struct selection *selection = rows->selection;
	g_autoptr(GRand) random = g_rand_new_with_seed(
		selection->weight ^
		model_recording(selection->model, 0)->started);
	const struct pprof_row *row = (void *)rows->unthinned->data;
	const struct pprof_row *last = row + rows->unthinned->len - 1;
	struct group own = {}, pool = {};

	g_array_set_size(rows->rows, 0);
	rows->thinned_weight = rows->pooled_weight = 0;
	while (row <= last) {
		uint64_t weight;
		const struct pprof_row *end =
			end_of_function(rows, row, &weight);
		bool rare = weight < rows->least / FUNCTION_ADVANTAGE;

		if (row->series != pool.drawn.series)
			close_group(rows, &pool);
		for (; row < end; row++)
			if (row->weight >= rows->least)
				g_array_append_val(rows->rows, *row);
			else
				join_group(rows, rare ? &pool : &own, row,
					   random);
		close_group(rows, &own);
	}
	close_group(rows, &pool);
}

bool pprof_rows_shrink(struct pprof_rows *rows)
{
	if (!rows->by_line) {
		rows->by_line = true;
		sum_rows(rows);
		return true;
	}
	if (rows->rows->len == rows->series->len)
		return false;
	if (!rows->unthinned)
		start_thinning(rows);
	if (__builtin_add_overflow(rows->least, rows->least / 8 + 1,
				   &rows->least))
		return false;
	thin(rows);
	return true;
}

void pprof_rows_unwind(const struct pprof_rows *rows,
		       const struct pprof_row *row, GArray *frames)
{
	const struct calltree_node *nodes = rows->tree->nodes;

	g_array_set_size(frames, 0);
	for (uint32_t at = row->node; nodes[at].parent; at = nodes[at].parent)
		g_array_append_val(frames, nodes[at].label);
	if (frames->len <= rows->max_depth)
		return;
	g_array_remove_range(frames, rows->max_depth / 2,
			     frames->len - rows->max_depth);
	g_array_index(frames, uint32_t, rows->max_depth / 2) = PPROF_ELIDED;
}

static uint64_t elided_weight(const struct pprof_rows *rows)
{
	const struct calltree *tree = rows->tree;
	g_autofree uint32_t *depths = g_new0(uint32_t, tree->nr_nodes + 1);
	uint64_t weight = 0;

	for (uint32_t i = 1; i <= tree->nr_nodes; i++)
		if (tree->nodes[i].parent)
			depths[i] = depths[tree->nodes[i].parent] + 1;
	for_each_item(const struct pprof_row, row, rows->rows)
		weight += depths[row->node] > rows->max_depth ? row->weight : 0;
	return weight;
}

/* Says that @weight, unless it is 0, had this @fate. */
static void add_note(const struct pprof_rows *rows, GPtrArray *notes,
		     uint64_t weight, const char *fate)
{
	const struct selection *selection = rows->selection;

	if (weight)
		g_ptr_array_add(
			notes,
			(char *)model_format(
				selection->model, "%.3g%% of the total %s",
				percent_of(weight, selection->weight), fate));
}

GPtrArray *pprof_rows_notes(const struct pprof_rows *rows)
{
	const struct model *model = rows->selection->model;
	GPtrArray *notes = g_ptr_array_new();

	if (rows->merged_series)
		add_note(
			rows, notes,
			series_at(rows, rows->series->len - 1)->weight,
			model_format(
				model,
				"is in the %u lightest series, which are merged into the process " OTHER,
				rows->merged_series));
	if (rows->by_line)
		g_ptr_array_add(notes,
				"the addresses of each source line are merged");
	if (rows->unthinned)
		add_note(
			rows, notes, rows->thinned_weight,
			model_format(
				model,
				"is on rare call stacks, which are thinned as by a lower sampling rate: %u rows stand for %u",
				rows->rows->len, rows->unthinned->len));
	add_note(
		rows, notes, rows->pooled_weight,
		"is in rare functions, which are thinned too; every other keeps its self time");
	add_note(
		rows, notes, elided_weight(rows),
		"is on stacks of over " G_STRINGIFY(
			MAX_DEPTH) " frames, whose middle is replaced by [elided]");
	return notes;
}
