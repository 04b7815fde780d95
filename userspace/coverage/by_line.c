// SPDX-License-Identifier: GPL-2.0
#include "coverage/by_line.h"

struct collector {
	const struct model *model;
	bool by_file;
	GPtrArray *sections;
	GHashTable *known; /* the set of those */
};

static guint hash_section(const void *data)
{
	const struct coverage_section *section = data;

	return g_direct_hash(section->file) ^
	       g_str_hash(section->inlined ?: "");
}

static gboolean same_section(const void *a, const void *b)
{
	const struct coverage_section *x = a, *y = b;

	return x->file == y->file && !g_strcmp0(x->inlined, y->inlined);
}

static void clear_line(void *data)
{
	struct coverage_line *line = data;

	g_byte_array_unref(line->states);
}

static void free_section(void *data)
{
	struct coverage_section *section = data;

	g_array_unref(section->lines);
	g_free(section);
}

static struct coverage_section *get_section(struct collector *collector,
					    const struct source_file *file,
					    const char *inlined)
{
	struct coverage_section new = { file, inlined, UINT32_MAX, NULL };
	struct coverage_section *section =
		g_hash_table_lookup(collector->known, &new);

	if (section)
		return section;
	section = g_memdup2(&new, sizeof(new));
	section->lines = array_of(struct coverage_line);
	g_array_set_clear_func(section->lines, clear_line);
	g_ptr_array_add(collector->sections, section);
	g_hash_table_add(collector->known, section);
	return section;
}

static struct coverage_line *get_line(struct coverage_section *section,
				      uint64_t number)
{
	size_t rank = array_rank(section->lines, number);
	struct coverage_line new = { .number = number };

	if (rank && coverage_line(section, rank - 1)->number == number)
		return coverage_line(section, rank - 1);
	new.states = g_byte_array_new();
	g_array_insert_val(section->lines, rank, new);
	return coverage_line(section, rank);
}

static void add_address(struct collector *collector, uint32_t function,
			const struct covered_block *block, uint64_t address)
{
	const struct source_step *steps;
	size_t count =
		source_chain_in(collector->model, function, address, &steps);

	for (size_t i = count; i--;) {
		const char *inlined = source_inlined_from(steps, count, i);
		struct coverage_section *section;
		struct coverage_line *line;
		struct source_line place;

		if (!steps[i].line)
			continue;
		place = source_line(collector->model, steps[i].line);
		section = get_section(collector, place.file,
				      collector->by_file ? NULL : inlined);
		section->first = source_first_line(
			MIN(section->first, place.number), steps[i].declared);
		line = get_line(section, place.number);
		if (line->last != block)
			g_byte_array_append(line->states, &block->state, 1);
		line->last = block;
	}
}

static void add_part(struct collector *collector,
		     const struct coverage_part *part)
{
	for_each_item(const struct covered_block, block, part->blocks)
		for (uint64_t at = block->start;
		     at - block->start < block->end - block->start;
		     at = source_next_in(collector->model, part->function, at))
			add_address(collector, part->function, block, at);
}

static GPtrArray *collect_sections(const struct model *model,
				   void *const *functions, size_t count,
				   bool by_file)
{
	g_autoptr(GHashTable) known =
		g_hash_table_new(hash_section, same_section);
	struct collector collector = {
		model, by_file, g_ptr_array_new_with_free_func(free_section),
		known
	};

	for (size_t i = 0; i < count; i++) {
		const struct coverage_function *function = functions[i];

		for_each_item(const struct coverage_part, part, function->parts)
			add_part(&collector, part);
	}
	return collector.sections;
}

static int own_first(const void *a, const void *b)
{
	return !!(*(struct coverage_section **)a)->inlined -
	       !!(*(struct coverage_section **)b)->inlined;
}

GPtrArray *coverage_sections(const struct model *model,
			     const struct coverage_function *function)
{
	GPtrArray *sections =
		collect_sections(model, (void **)&function, 1, false);

	g_ptr_array_sort(sections, own_first);
	return sections;
}

static int by_path(const void *a, const void *b)
{
	return strcmp((*(struct coverage_section **)a)->file->path,
		      (*(struct coverage_section **)b)->file->path);
}

GPtrArray *coverage_files(const struct model *model, const GPtrArray *functions)
{
	GPtrArray *sections =
		collect_sections(model, functions->pdata, functions->len, true);

	g_ptr_array_sort(sections, by_path);
	return sections;
}

enum coverage_state coverage_line_state(const struct coverage_line *line)
{
	bool has[COVERAGE_STATES] = {};

	for (size_t i = 0; i < line->states->len; i++)
		has[line->states->data[i]] = true;
	if (has[COVERAGE_RUN])
		return has[COVERAGE_NOT_RUN] ? COVERAGE_PARTLY_RUN :
					       COVERAGE_RUN;
	return has[COVERAGE_UNKNOWN] ? COVERAGE_UNKNOWN : COVERAGE_NOT_RUN;
}

void coverage_count_lines(const struct coverage_section *section,
			  struct coverage_counts *counts)
{
	for (size_t i = 0; i < section->lines->len; i++)
		counts->of[coverage_line_state(coverage_line(section, i))]++;
}

struct source_line coverage_place(const struct model *model, uint32_t function)
{
	const struct source_step *step = source_entry(model, function);
	struct source_line place;

	if (!step || !step->line)
		return (struct source_line){};
	place = source_line(model, step->line);
	place.number = source_first_line(place.number, step->declared);
	return place;
}
