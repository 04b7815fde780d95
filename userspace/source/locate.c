// SPDX-License-Identifier: GPL-2.0
#include "source/locate.h"

#include "query/patterns.h"
#include "source/source.h"

struct search {
	const char *file;
	uint64_t number;
	uint32_t found; /* a line */
	uint32_t below; /* the nearest numbers that were sampled, or 0 */
	uint32_t above;
	const struct source_file *namesake; /* another file with such a line */
	GHashTable *names; /* of all files met */
};

static bool is_file(const struct source_file *file, const char *end)
{
	size_t length = strlen(file->path);

	return g_str_has_suffix(file->path, end) &&
	       (length == strlen(end) ||
		file->path[length - strlen(end) - 1] == '/');
}

static bool is_wanted(struct search *search, const struct model *model,
		      uint32_t line)
{
	struct source_line place = source_line(model, line);

	g_hash_table_add(search->names, (char *)place.file->name);
	if (!is_file(place.file, search->file))
		return false;

	if (place.number < search->number)
		search->below = MAX(search->below, place.number);
	else if (!search->above || place.number < search->above)
		search->above = place.number;
	if (place.number != search->number)
		return false;

	if (!search->found)
		search->found = line;
	if (source_line(model, search->found).file->path != place.file->path)
		search->namesake = place.file;
	return true;
}

static bool fail_to_find(const struct search *search, GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *advice = NULL;
	GHashTableIter iter;
	void *name;

	if (search->below && search->above)
		return fail(
			error,
			"no sample has that line of %s; the nearest are %u and %u",
			search->file, search->below, search->above);
	if (search->below || search->above)
		return fail(error,
			    "no sample has that line of %s; the nearest is %u",
			    search->file, search->below ?: search->above);

	g_hash_table_iter_init(&iter, search->names);
	while (g_hash_table_iter_next(&iter, &name, NULL))
		g_ptr_array_add(names, name);
	advice = names_suggest(search->file, names);
	return fail(error, "no sample has a line of '%s'%s", search->file,
		    *advice ? advice :
			      "; 'sprofalyze lines' shows what there is");
}

static bool mark_line(const struct selection *selection, struct search *search,
		      bool *frames, GError **error)
{
	g_autofree bool *selected = selection_frames(selection);
	const struct model *model = selection->model;

	for (uint32_t i = 1; i < model->frames->len; i++) {
		const struct source_step *steps;
		size_t count = selected[i] ? source_chain(model, i, &steps) : 0;

		while (count--)
			if (steps[count].line)
				frames[i] |= is_wanted(search, model,
						       steps[count].line);
	}
	if (search->namesake)
		return fail(error,
			    "'%s' may be %s or %s; give more of its path",
			    search->file,
			    source_line(model, search->found).file->path,
			    search->namesake->path);
	return search->found || fail_to_find(search, error);
}

static bool mark_functions(const struct model *model, const char *name,
			   bool *frames, GError **error)
{
	g_autofree bool *marks = pattern_mark_functions(model, name, error);

	if (!marks)
		return false;
	for (size_t i = 1; i < model->frames->len; i++)
		frames[i] = marks[model_frame(model, i)->function];
	return true;
}

bool *locate_frames(const struct selection *selection, const char *name,
		    uint32_t *line, GError **error)
{
	const struct model *model = selection->model;
	g_autofree bool *frames = g_new0(bool, model->frames->len);
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	const char *colon = strrchr(name, ':');
	struct search search = { .names = names };
	g_autofree char *file = NULL;

	if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT32_MAX,
						&search.number, NULL))
		file = g_strndup(name, colon - name);

	/* A JIT's functions may have names such as "parse app.lua:12". */
	*line = 0;
	if (mark_functions(model, name, frames, file ? NULL : error))
		return g_steal_pointer(&frames);
	if (!file)
		return NULL;

	search.file =
		model_text(model, file + 2 * g_str_has_prefix(file, "./"));
	if (!mark_line(selection, &search, frames, error))
		return NULL;
	*line = search.found;
	return g_steal_pointer(&frames);
}

/*
 * By object: whether to read its debug information. A function that has frames of its own
 * is looked for only in the user's objects that have those, and a wildcard is content with them.
 */
static bool *objects_to_search(const struct model *model, const char *pattern)
{
	g_autofree bool *marks = g_new0(bool, model->functions->len);
	bool found = pattern_mark_code(model, pattern, marks, NULL);
	g_autofree bool *system = system_objects(model);
	bool *search = g_new0(bool, model->objects->len);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		uint32_t object = model_function(model, i)->object;

		search[object] |= !found || (marks[i] && !system[object] &&
					     !strchr(pattern, '*'));
	}
	return search;
}

bool locate_is_inlined(const struct model *model, const char *pattern)
{
	g_autofree bool *search = objects_to_search(model, pattern);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) symbols = g_ptr_array_new();

	for (uint32_t i = 1; i < model->frames->len; i++) {
		uint32_t object = model_frame(model, i)->object;
		const struct source_step *steps;
		size_t count =
			search[object] && source_peek_lines(model, object) ?
				source_chain(model, i, &steps) :
				0;

		for (size_t step = 0; step < count; step++) {
			const char *symbol =
				source_inlined_from(steps, count, step);

			if (symbol && g_hash_table_add(seen, (char *)symbol))
				g_ptr_array_add(symbols, (char *)symbol);
		}
	}
	return symbols->len && pattern_means_symbols(model, pattern, symbols);
}
