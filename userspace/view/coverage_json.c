// SPDX-License-Identifier: GPL-2.0
/* The coverage view, for programs: nothing is folded or shortened. */
#include "view/code.h"
#include "view/coverage.h"
#include "view/output.h"
#include "view/summary.h"

static const char *const kind_names[] = {
	[COVERAGE_BLOCKS] = "blocks",
	[COVERAGE_SAMPLES] = "samples",
	[COVERAGE_CALLS] = "calls",
};

/* As in "not_run"; NULL if there is no such state. */
static const char *key_of(const struct coverage_book *book,
			  enum coverage_state state)
{
	g_autofree char *key =
		g_strdup(coverage_word(book->coverage->kind, state));

	return key ? g_intern_string(g_strdelimit(key, " ", '_')) : NULL;
}

static json_t *counts_json(const struct coverage_book *book,
			   const struct coverage_counts *counts, bool lines)
{
	json_t *json = json_object();

	for (int state = 0; state < COVERAGE_PARTLY_RUN + lines; state++)
		if (key_of(book, state))
			output_set_count(json, key_of(book, state),
					 counts->of[state]);
	return json;
}

static void set_counts(const struct coverage_book *book, json_t *json,
		       const struct coverage_counts *blocks,
		       const struct coverage_counts *lines)
{
	if (book->coverage->kind == COVERAGE_BLOCKS)
		json_object_set_new(json, "blocks",
				    counts_json(book, blocks, false));
	if (coverage_total(lines))
		json_object_set_new(json, "lines",
				    counts_json(book, lines, true));
}

static json_t *sheet_json(const struct coverage_book *book,
			  const struct coverage_page *page,
			  const struct coverage_sheet *sheet)
{
	json_t *lines = json_array();

	for (size_t i = 0; i < sheet->lines->len; i++) {
		const struct coverage_line *line = coverage_line(sheet, i);
		g_autofree char *text = listing_text(
			book->listings,
			(struct source_line){ sheet->file, line->number });

		json_array_append_new(
			lines,
			json_pack("{s:I, s:s, s:s?}", "line",
				  (json_int_t)line->number, "state",
				  key_of(book, coverage_line_state(line)),
				  "text", text));
	}
	return json_pack("{s:s, s:b, s:s, s:o}", "function",
			 sheet->inlined ?
				 coverage_sheet_name(book->coverage->model,
						     sheet) :
				 page->name,
			 "inlined", !!sheet->inlined, "file", sheet->file->path,
			 "lines", lines);
}

static json_t *blocks_json(const struct coverage_book *book,
			   const struct coverage_part *part)
{
	json_t *list = json_array();

	for (size_t i = 0; i < part->blocks->len; i++) {
		const struct covered_block *block = coverage_block(part, i);

		json_array_append_new(
			list,
			json_pack("{s:o, s:I, s:s, s:s*}", "address",
				  code_address_json(block->start), "size",
				  (json_int_t)(block->end - block->start),
				  "state", key_of(book, block->state), "reason",
				  covered_doubt_name(block->doubt)));
	}
	return list;
}

static json_t *instructions_json(const struct coverage_book *book,
				 const struct coverage_part *part,
				 const struct assembly *assembly)
{
	const struct assembly_row *rows = (void *)assembly->rows->data;
	json_t *list = json_array();

	for (size_t i = 0; i < assembly->rows->len; i++) {
		const struct covered_block *block =
			coverage_row_block(part, &rows[i]);
		json_t *row;

		if (!block)
			continue;
		row = code_row_json(book->coverage->model, assembly, &rows[i]);
		json_object_set_new(row, "state",
				    json_string(key_of(book, block->state)));
		json_array_append_new(list, row);
	}
	return list;
}

static json_t *part_json(const struct coverage_book *book,
			 const struct coverage_page *page, size_t index)
{
	const struct coverage_part *part = coverage_part(page->function, index);
	const struct assembly *assembly =
		page->assemblies ? page->assemblies->pdata[index] : NULL;
	json_t *json = json_pack("{s:s}", "function",
				 model_function_name(book->coverage->model,
						     part->function));

	if (book->coverage->kind == COVERAGE_BLOCKS)
		json_object_set_new(json, "blocks", blocks_json(book, part));
	if (assembly && assembly->problem)
		json_object_set_new(json, "no_code",
				    json_string(assembly->problem->message));
	else if (assembly)
		json_object_set_new(json, "instructions",
				    instructions_json(book, part, assembly));
	return json;
}

static void set_listing(const struct coverage_book *book, json_t *json,
			const struct coverage_page *page)
{
	json_t *source = json_array(), *parts = json_array();

	for (size_t i = 0; i < page->sheets->len; i++)
		json_array_append_new(
			source, sheet_json(book, page, page->sheets->pdata[i]));
	for (size_t i = 0; i < page->function->parts->len; i++)
		json_array_append_new(parts, part_json(book, page, i));
	json_object_update_new(
		json, json_pack("{s:o, s:s*, s:o}", "source", source,
				"no_source", page->no_source, "parts", parts));
}

static void set_calls(const struct coverage_book *book, json_t *json,
		      const struct coverage_function *function)
{
	struct source_line place =
		coverage_place(book->coverage->model, function->function);

	output_set_count(json, "calls", function->calls);
	json_object_update_new(
		json,
		json_pack("{s:s?, s:o?}", "file",
			  place.file ? place.file->path : NULL, "line",
			  place.file ? json_integer(place.number) : NULL));
}

static json_t *page_json(const struct coverage_book *book,
			 const struct coverage_page *page)
{
	json_t *json = json_pack("{s:s, s:s, s:s}", "function", page->name,
				 "object", page->object, "state",
				 key_of(book, page->function->state));

	set_counts(book, json, &page->blocks, &page->lines);
	if (book->coverage->kind == COVERAGE_CALLS)
		set_calls(book, json, page->function);
	if (book->listed)
		set_listing(book, json, page);
	return json;
}

static json_t *coverage_json(const struct coverage_book *book)
{
	const struct coverage *coverage = book->coverage;
	json_t *json = json_pack("{s:s, s:b, s:b, s:o}", "kind",
				 kind_names[coverage->kind], "exact",
				 coverage->kind != COVERAGE_SAMPLES, "partial",
				 coverage->partial, "functions",
				 counts_json(book, &book->functions, false));

	set_counts(book, json, &book->blocks, &book->lines);
	output_set_count(json, "left_out", coverage->left_out);
	if (coverage->kind == COVERAGE_SAMPLES) {
		output_set_count(json, "detectable_weight",
				 coverage->detectable);
		output_set_count(json, "confidence_percent",
				 COVERAGE_CONFIDENCE_PERCENT);
	} else if (coverage->kind == COVERAGE_CALLS) {
		output_set_count(json, "uninstrumented",
				 coverage->uninstrumented);
	}
	return json;
}

void coverage_print_json(const struct coverage_book *book)
{
	json_t *functions = json_array(), *json;

	for (size_t i = 0; i < book->pages->len; i++)
		json_array_append_new(functions,
				      page_json(book, coverage_page(book, i)));
	json = summary_json(book->request->selection);
	json_object_set_new(json, "coverage", coverage_json(book));
	json_object_set_new(json, "functions", functions);
	output_json(book->request, json);
}
