// SPDX-License-Identifier: GPL-2.0
/* The annotate view, for programs: nothing is folded or shortened. */
#include "view/annotate.h"
#include "view/code.h"
#include "view/output.h"
#include "view/summary.h"

static json_t *with_share(const struct annotate_book *book, json_t *json,
			  struct share share)
{
	output_set_shares(json, book->request->selection, share.self,
			  share.total);
	return json;
}

static json_t *line_json(const struct annotate_book *book,
			 const struct annotation_block *block, uint32_t number)
{
	g_autofree char *text = listing_text(
		book->listings, (struct source_line){ block->file, number });

	return with_share(book,
			  json_pack("{s:I, s:s?}", "line", (json_int_t)number,
				    "text", text),
			  annotation_line_share(block, number));
}

static json_t *block_json(const struct annotate_book *book,
			  const struct annotation *annotation,
			  const struct annotation_block *block)
{
	uint32_t length = listing_length(book->listings, block->file);
	json_t *lines = json_array();

	for (uint32_t i = block->first; i <= MIN(block->last, length); i++)
		json_array_append_new(lines, line_json(book, block, i));
	for (size_t i = 0; i < block->lines->len; i++) {
		const struct annotation_line *line = block->lines->pdata[i];

		if (line->number > length)
			json_array_append_new(lines, line_json(book, block,
							       line->number));
	}
	return with_share(book,
			  json_pack("{s:s, s:b, s:s, s:o}", "function",
				    annotation_block_name(book->request->model,
							  annotation, block),
				    "inlined", !!block->inlined, "file",
				    block->file->path, "lines", lines),
			  block->share);
}

static void set_source(const struct annotate_book *book, json_t *json,
		       const struct annotation *annotation)
{
	json_t *blocks = json_array();

	for (size_t i = 0; i < annotation->blocks->len; i++)
		json_array_append_new(blocks,
				      block_json(book, annotation,
						 annotation->blocks->pdata[i]));
	json_object_set_new(json, "source", blocks);
	json_object_set_new(json, "no_line",
			    with_share(book, json_object(),
				       annotation->unplaced));
}

static void set_instructions(const struct annotate_book *book, json_t *json,
			     const struct assembly *assembly)
{
	const struct assembly_row *rows = (void *)assembly->rows->data;
	const struct model *model = book->request->model;
	json_t *list = json_array();

	for (size_t i = 0; i < assembly->rows->len; i++)
		json_array_append_new(
			list,
			with_share(book,
				   code_row_json(model, assembly, &rows[i]),
				   rows[i].share));
	json_object_set_new(json, "instructions", list);
	if (assembly->problem)
		json_object_set_new(json, "no_code",
				    json_string(assembly->problem->message));
}

static json_t *page_json(const struct annotate_book *book,
			 const struct annotate_page *page)
{
	const struct model *model = book->request->model;
	json_t *json = json_pack("{s:s, s:s, s:s*, s:s*}", "function",
				 model_function_name(model, page->function),
				 "object",
				 model_object_name(model, page->function),
				 "source_name", page->source_name, "no_source",
				 page->no_source);

	with_share(book, json, page->share);
	efficiency_set_json(book->ratios, json,
			    (struct ratio_key){ .function = page->function });
	if (page->annotation)
		set_source(book, json, page->annotation);
	if (page->assembly)
		set_instructions(book, json, page->assembly);
	return json;
}

void annotate_print_json(const struct annotate_book *book)
{
	const struct annotate_page *pages = (void *)book->pages->data;
	json_t *json = summary_json(book->request->selection);
	json_t *functions = json_array();

	for (size_t i = 0; i < book->pages->len; i++)
		json_array_append_new(functions, page_json(book, &pages[i]));
	json_object_set_new(json, "functions", functions);
	output_json(book->request, json);
}
