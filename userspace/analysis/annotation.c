// SPDX-License-Identifier: GPL-2.0
#include "analysis/annotation.h"

static void free_block(void *data)
{
	struct annotation_block *block = data;

	g_ptr_array_unref(block->lines);
	g_free(block);
}

static void free_annotation(void *data)
{
	struct annotation *annotation = data;

	g_ptr_array_unref(annotation->blocks);
	g_free(annotation);
}

static struct annotation_block *find_block(const struct annotation *annotation,
					   const char *inlined,
					   const struct source_file *file)
{
	for_each_pointer(struct annotation_block, block, annotation->blocks)
		if (block->file == file && !g_strcmp0(block->inlined, inlined))
			return block;
	return NULL;
}

static struct annotation_block *add_block(struct annotation *annotation,
					  const char *inlined,
					  struct source_line line)
{
	struct annotation_block *block = g_new(struct annotation_block, 1);

	*block = (struct annotation_block){
		.inlined = inlined,
		.file = line.file,
		.first = line.number,
		.last = line.number,
		.lines = g_ptr_array_new_with_free_func(g_free),
	};
	g_ptr_array_add(annotation->blocks, block);
	return block;
}

/* The line, or NULL; either way *@index is where it belongs. */
static struct annotation_line *find_line(const struct annotation_block *block,
					 uint32_t number, size_t *index)
{
	size_t high = block->lines->len;

	for (*index = 0; *index < high;) {
		size_t middle = (*index + high) / 2;
		struct annotation_line *line = block->lines->pdata[middle];

		if (line->number < number)
			*index = middle + 1;
		else if (line->number > number)
			high = middle;
		else
			return line;
	}
	return NULL;
}

static struct annotation_line *get_line(struct annotation_block *block,
					uint32_t number)
{
	size_t index;
	struct annotation_line *line = find_line(block, number, &index);

	if (!line) {
		line = g_new0(struct annotation_line, 1);
		line->number = number;
		g_ptr_array_insert(block->lines, index, line);
	}
	return line;
}

static void extend(struct annotation_block *block, uint32_t number,
		   uint32_t declared)
{
	block->first = source_first_line(MIN(block->first, number), declared);
	block->last = MAX(block->last, number);
}

/* Widens the blocks to the lines that have code, but no samples. */
static void find_extents(const struct model *model,
			 const struct annotation *annotation)
{
	const struct model_function *function =
		model_function(model, annotation->function);

	for (uint64_t at = function->start;
	     at - function->start < function->size && at != UINT64_MAX;
	     at = source_next_in(model, annotation->function, at)) {
		const struct source_step *steps;
		size_t count = source_chain_in(model, annotation->function, at,
					       &steps);

		for (size_t i = 0; i < count; i++) {
			struct annotation_block *block;
			struct source_line line;

			if (!steps[i].line)
				continue;
			line = source_line(model, steps[i].line);
			block = find_block(annotation,
					   source_inlined_from(steps, count, i),
					   line.file);
			if (block)
				extend(block, line.number, steps[i].declared);
		}
	}
}

static void place_frame(const struct model *model, struct shares *shares,
			struct annotation *annotation, uint32_t frame)
{
	const struct source_step *steps;
	size_t count = source_chain(model, frame, &steps);
	bool innermost = true;

	shares_add(shares, frame, &annotation->share, true);
	for (size_t i = 0; i < count; i++) {
		const char *inlined = source_inlined_from(steps, count, i);
		struct annotation_block *block;
		struct source_line line;

		if (!steps[i].line)
			continue;
		line = source_line(model, steps[i].line);
		block = find_block(annotation, inlined, line.file) ?:
				add_block(annotation, inlined, line);
		extend(block, line.number, steps[i].declared);
		shares_add(shares, frame, &block->share, innermost);
		shares_add(shares, frame, &get_line(block, line.number)->share,
			   innermost);
		innermost = false;
	}
	if (innermost)
		shares_add(shares, frame, &annotation->unplaced, true);
}

static int shown_earlier(const void *a, const void *b)
{
	const struct annotation_block *x = *(struct annotation_block **)a;
	const struct annotation_block *y = *(struct annotation_block **)b;

	if (!x->inlined != !y->inlined)
		return x->inlined ? 1 : -1;
	return heavier_first(x->share.total, y->share.total) ?:
		       smaller_first(x->share.self, y->share.self);
}

GPtrArray *annotations_create(const struct selection *selection,
			      const GArray *functions)
{
	const struct model *model = selection->model;
	GPtrArray *all = g_ptr_array_new_with_free_func(free_annotation);
	g_autofree struct annotation **by_function =
		g_new0(struct annotation *, model->functions->len);
	g_autofree bool *selected = selection_frames(selection);
	struct shares *shares = shares_create(selection);

	for (size_t i = 0; i < functions->len; i++) {
		struct annotation *one = g_new0(struct annotation, 1);

		one->function = g_array_index(functions, uint32_t, i);
		one->blocks = g_ptr_array_new_with_free_func(free_block);
		by_function[one->function] = one;
		g_ptr_array_add(all, one);
	}
	for (uint32_t i = 1; i < model->frames->len; i++) {
		struct annotation *one =
			by_function[model_frame(model, i)->function];

		if (one && selected[i])
			place_frame(model, shares, one, i);
	}
	shares_finish(shares, false);
	for_each_pointer(struct annotation, one, all) {
		find_extents(model, one);
		g_ptr_array_sort(one->blocks, shown_earlier);
	}
	return all;
}

const char *annotation_block_name(const struct model *model,
				  const struct annotation *annotation,
				  const struct annotation_block *block)
{
	if (!block->inlined)
		return model_plain_name(model, annotation->function);
	return source_symbol_name(model, block->inlined);
}

struct share annotation_line_share(const struct annotation_block *block,
				   uint32_t number)
{
	size_t index;
	const struct annotation_line *line = find_line(block, number, &index);

	return line ? line->share : (struct share){};
}
