// SPDX-License-Identifier: GPL-2.0
#include "html/page_sites.h"

#include "model/json.h"
#include "query/calltree.h"
#include "source/source.h"

/* A function is hot if it is on the stack for this much of any clock. */
#define HOT_PERCENT 0.1

static void mark_hot(const struct selection *selection, bool *hot)
{
	g_autoptr(GArray) sums = NULL;
	struct calltree *tree;

	if (!selection || !selection->count)
		return;

	tree = calltree_create(selection, NULL, NULL);
	sums = calltree_sums(tree, tree->groups);
	for_each_item(const struct calltree_sum, sum, sums)
		if (percent_of(sum->total, selection->weight) >= HOT_PERCENT)
			hot[sum->label] = true;
	calltree_destroy(tree);
}

static uint32_t add_function(struct sites *sites, const char *name,
			     const char *object, const char *kind)
{
	json_push(sites->functions, "[sss]", name, object, kind);
	return json_array_size(sites->functions) - 1;
}

static const char *kind_of(const struct model *model, const bool *system,
			   uint32_t function)
{
	const struct model_function *row = model_function(model, function);

	if (row->kind == MODEL_FUNCTION_MARKER)
		return "marker";
	if (model_in_kernel(model, function))
		return "kernel";
	return system[row->object] ? "library" : "program";
}

static void label_frames(struct sites *sites, const struct selection *selection,
			 const bool *hot)
{
	const struct model *model = selection->model;
	g_autofree uint32_t *numbers = g_new0(uint32_t, model->functions->len);
	g_autofree bool *selected = selection_frames(selection);
	g_autofree bool *system = system_objects(model);

	for (size_t i = 1; i < model->frames->len; i++) {
		uint32_t function =
			model_common(model, model_frame(model, i)->function);

		if (!selected[i])
			continue;
		if (!numbers[function])
			numbers[function] = add_function(
				sites, model_function_name(model, function),
				model_object_name(model, function),
				kind_of(model, system, function));
		sites->by_frame[i] = pairs_intern(
			&sites->pairs, numbers[function],
			hot[function] ? source_line_of(model, i) : 0);
	}
}

void sites_init(struct sites *sites, const struct html_page *page,
		const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree bool *hot = g_new0(bool, model->functions->len);

	pairs_init(&sites->pairs);
	sites->by_frame = g_new0(uint32_t, model->frames->len);
	sites->functions = json_array();
	add_function(sites, "all", "", "process");
	if (page->with_source) {
		mark_hot(page->cpu.selection, hot);
		mark_hot(page->wall.selection, hot);
		mark_hot(page->path.selection, hot);
	}
	label_frames(sites, selection, hot);
}

void sites_deinit(struct sites *sites)
{
	json_decref(sites->functions);
	g_free(sites->by_frame);
	pairs_deinit(&sites->pairs);
}

uint32_t sites_add_process(struct sites *sites, const char *name)
{
	return pairs_intern(&sites->pairs,
			    add_function(sites, name, "", "process"), 0);
}

json_t *sites_json(const struct sites *sites)
{
	json_t *list = json_pack("[i]", 0);

	for (uint32_t i = 1; i <= sites->pairs.count; i++)
		json_array_append_new(
			list, json_integer(sites->pairs.items[i].first));
	return list;
}
