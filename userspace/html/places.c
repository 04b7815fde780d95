// SPDX-License-Identifier: GPL-2.0
#include "html/places.h"

#include "model/json.h"

void places_init(struct places *places, const struct html_page *page,
		 const struct activity *activity, const struct sites *sites)
{
	const struct model *model = activity->selection->model;

	*places = (struct places){
		.page = page,
		.model = model,
		.sites = sites,
		.blamer = blamer_create(activity),
		.by_stack = g_new0(uint32_t, model->stacks->len),
		.list = array_of(struct blame_place),
	};
	pairs_init(&places->keys);
}

void places_deinit(struct places *places)
{
	pairs_deinit(&places->keys);
	g_array_unref(places->list);
	g_free(places->by_stack);
	blamer_destroy(places->blamer);
}

static uint32_t find_place(struct places *places,
			   const struct model_sample *sample)
{
	struct blame_place place = blame_sample(places->blamer, sample);
	const char *name = places->page->spell_place(places->model, &place);
	uint32_t number;

	if (!places->page->with_source)
		place.line = 0;
	if (place.line)
		number = pairs_intern(&places->keys, 0, place.line);
	else
		number = pairs_intern(&places->keys, g_quark_from_string(name),
				      g_quark_from_string(place.object));
	place.function = name;
	if (number > places->list->len)
		g_array_append_val(places->list, place);
	return number;
}

uint32_t places_number(struct places *places, const struct model_sample *sample)
{
	uint32_t *number = &places->by_stack[sample->stack];

	if (!*number)
		*number = find_place(places, sample);
	return *number;
}

/* As elsewhere in the page, only a hot function has the text of its lines. */
static json_t *place_row(const struct places *places,
			 const struct blame_place *place)
{
	const struct model *model = places->model;
	uint32_t site = places->sites->by_frame[place->frame];
	g_autofree char *label = NULL, *text = NULL;

	if (place->line) {
		struct source_line line = source_line(model, place->line);

		label = g_strdup_printf("%s:%u",
					source_file_label(model, line.file),
					line.number);
		if (site && places->sites->pairs.items[site].second)
			text = listing_text(model, line);
	}
	return json_pack("[sssI]", label ?: place->object, place->function,
			 text ? g_strchug(text) : "", (json_int_t)site);
}

json_t *places_json(const struct places *places)
{
	json_t *list = json_pack("[[sssi]]", "", "", "", 0);

	for_each_item(const struct blame_place, place, places->list)
		json_array_append_new(list, place_row(places, place));
	return list;
}
