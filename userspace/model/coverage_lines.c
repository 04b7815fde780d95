// SPDX-License-Identifier: GPL-2.0
#include "model/coverage_lines.h"

#include "elf/sort.h"

struct binder {
	const struct model *model;
	bool by_file;
	GPtrArray *sheets;
	GHashTable *known; /* the set of those */
};

static guint hash_sheet(const void *data)
{
	const struct coverage_sheet *sheet = data;

	return g_direct_hash(sheet->file) ^ g_str_hash(sheet->inlined ?: "");
}

static gboolean same_sheet(const void *a, const void *b)
{
	const struct coverage_sheet *x = a, *y = b;

	return x->file == y->file && !g_strcmp0(x->inlined, y->inlined);
}

static void clear_line(void *data)
{
	struct coverage_line *line = data;

	g_byte_array_unref(line->states);
}

static void free_sheet(void *data)
{
	struct coverage_sheet *sheet = data;

	g_array_unref(sheet->lines);
	g_free(sheet);
}

static struct coverage_sheet *get_sheet(struct binder *binder,
					const struct source_file *file,
					const char *inlined)
{
	struct coverage_sheet new = { file, inlined, UINT32_MAX, NULL };
	struct coverage_sheet *sheet = g_hash_table_lookup(binder->known, &new);

	if (sheet)
		return sheet;
	sheet = g_memdup2(&new, sizeof(new));
	sheet->lines = g_array_new(false, false, sizeof(struct coverage_line));
	g_array_set_clear_func(sheet->lines, clear_line);
	g_ptr_array_add(binder->sheets, sheet);
	g_hash_table_add(binder->known, sheet);
	return sheet;
}

static struct coverage_line *get_line(struct coverage_sheet *sheet,
				      uint64_t number)
{
	size_t rank = array_rank(sheet->lines, number);
	struct coverage_line new = { .number = number };

	if (rank && coverage_line(sheet, rank - 1)->number == number)
		return coverage_line(sheet, rank - 1);
	new.states = g_byte_array_new();
	g_array_insert_val(sheet->lines, rank, new);
	return coverage_line(sheet, rank);
}

static void add_address(struct binder *binder, uint32_t function,
			const struct covered_block *block, uint64_t address)
{
	const struct source_step *steps;
	size_t count =
		source_chain_in(binder->model, function, address, &steps);

	for (size_t i = count; i--;) {
		const char *inlined = source_inlined_from(steps, count, i);
		struct coverage_sheet *sheet;
		struct coverage_line *line;
		struct source_line place;

		if (!steps[i].line)
			continue;
		place = source_line(binder->model, steps[i].line);
		sheet = get_sheet(binder, place.file,
				  binder->by_file ? NULL : inlined);
		sheet->first = source_first_line(
			MIN(sheet->first, place.number), steps[i].declared);
		line = get_line(sheet, place.number);
		if (line->last != block)
			g_byte_array_append(line->states, &block->state, 1);
		line->last = block;
	}
}

static void add_part(struct binder *binder, const struct coverage_part *part)
{
	for (size_t i = 0; i < part->blocks->len; i++) {
		const struct covered_block *block = coverage_block(part, i);

		for (uint64_t at = block->start;
		     at - block->start < block->end - block->start;
		     at = source_next_in(binder->model, part->function, at))
			add_address(binder, part->function, block, at);
	}
}

static GPtrArray *bind(const struct model *model, void *const *functions,
		       size_t count, bool by_file)
{
	g_autoptr(GHashTable) known = g_hash_table_new(hash_sheet, same_sheet);
	struct binder binder = { model, by_file,
				 g_ptr_array_new_with_free_func(free_sheet),
				 known };

	for (size_t i = 0; i < count; i++) {
		const struct coverage_function *function = functions[i];

		for (size_t j = 0; j < function->parts->len; j++)
			add_part(&binder, coverage_part(function, j));
	}
	return binder.sheets;
}

static int own_first(const void *a, const void *b)
{
	return !!(*(struct coverage_sheet **)a)->inlined -
	       !!(*(struct coverage_sheet **)b)->inlined;
}

GPtrArray *coverage_sheets(const struct model *model,
			   const struct coverage_function *function)
{
	GPtrArray *sheets = bind(model, (void **)&function, 1, false);

	g_ptr_array_sort(sheets, own_first);
	return sheets;
}

static int by_path(const void *a, const void *b)
{
	return strcmp((*(struct coverage_sheet **)a)->file->path,
		      (*(struct coverage_sheet **)b)->file->path);
}

GPtrArray *coverage_files(const struct model *model, const GPtrArray *functions)
{
	GPtrArray *sheets = bind(model, functions->pdata, functions->len, true);

	g_ptr_array_sort(sheets, by_path);
	return sheets;
}

const char *coverage_sheet_name(const struct model *model,
				const struct coverage_sheet *sheet)
{
	return source_step_name(
		model, &(struct source_step){ .raw_symbol = sheet->inlined });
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

void coverage_count_lines(const struct coverage_sheet *sheet,
			  struct coverage_counts *counts)
{
	for (size_t i = 0; i < sheet->lines->len; i++)
		counts->of[coverage_line_state(coverage_line(sheet, i))]++;
}

struct source_line coverage_place(const struct model *model, uint32_t function)
{
	const struct source_step *steps;
	size_t count = source_chain_in(model, function,
				       model_function(model, function)->start,
				       &steps);
	struct source_line place;

	if (!count || !steps[count - 1].line)
		return (struct source_line){};
	place = source_line(model, steps[count - 1].line);
	place.number =
		source_first_line(place.number, steps[count - 1].declared);
	return place;
}
