// SPDX-License-Identifier: GPL-2.0
/* The annotate view, for programs: nothing is folded or shortened. */
#include "view/annotate.h"
#include "view/render/code.h"
#include "view/render/render.h"
#include "view/render/summary.h"

static json_t *with_share(const struct annotate_report *report, json_t *json,
			  struct share share)
{
	render_set_shares(json, report->request->selection, share.self,
			  share.total);
	return json;
}

static json_t *line_json(const struct annotate_report *report,
			 const struct annotation_block *block, uint32_t number)
{
	g_autofree char *text =
		listing_text(report->request->model,
			     (struct source_line){ block->file, number });

	return with_share(report,
			  json_pack("{s:I, s:s?}", "line", (json_int_t)number,
				    "text", text),
			  annotation_line_share(block, number));
}

static json_t *block_json(const struct annotate_report *report,
			  const struct annotation *annotation,
			  const struct annotation_block *block)
{
	uint32_t length = listing_length(report->request->model, block->file);
	json_t *lines = json_array();

	for (uint32_t i = block->first; i <= MIN(block->last, length); i++)
		json_array_append_new(lines, line_json(report, block, i));
	for_each_pointer(const struct annotation_line, line, block->lines)
		if (line->number > length)
			json_array_append_new(lines, line_json(report, block,
							       line->number));
	return with_share(
		report,
		json_pack("{s:s, s:b, s:s, s:o}", "function",
			  annotation_block_name(report->request->model,
						annotation, block),
			  "inlined", !!block->inlined, "file",
			  block->file->path, "lines", lines),
		block->share);
}

static void set_source(const struct annotate_report *report, json_t *json,
		       const struct annotation *annotation)
{
	json_t *blocks = json_array();

	for (size_t i = 0; i < annotation->blocks->len; i++)
		json_array_append_new(blocks,
				      block_json(report, annotation,
						 annotation->blocks->pdata[i]));
	json_object_set_new(json, "source", blocks);
	json_object_set_new(json, "no_line",
			    with_share(report, json_object(),
				       annotation->unplaced));
}

static void set_instructions(const struct annotate_report *report, json_t *json,
			     const struct assembly *assembly)
{
	const struct assembly_row *rows = (void *)assembly->rows->data;
	const struct model *model = report->request->model;
	json_t *list = json_array();

	for (size_t i = 0; i < assembly->rows->len; i++)
		json_array_append_new(
			list,
			with_share(report,
				   code_row_json(model, assembly, &rows[i]),
				   rows[i].share));
	json_object_set_new(json, "instructions", list);
	if (assembly->problem)
		json_object_set_new(json, "no_code",
				    json_string(assembly->problem->message));
}

static json_t *entry_json(const struct annotate_report *report,
			  const struct annotate_entry *entry)
{
	const struct model *model = report->request->model;
	json_t *json = json_pack("{s:s, s:s, s:s*, s:s*}", "function",
				 model_function_name(model, entry->function),
				 "object",
				 model_object_name(model, entry->function),
				 "source_name", entry->source_name, "no_source",
				 entry->no_source);

	with_share(report, json, entry->share);
	efficiency_set_json(report->ratios, json,
			    (struct ratio_key){ .function = entry->function });
	if (entry->annotation)
		set_source(report, json, entry->annotation);
	if (entry->assembly)
		set_instructions(report, json, entry->assembly);
	return json;
}

void annotate_print_json(const struct annotate_report *report)
{
	const struct annotate_entry *entries = (void *)report->entries->data;
	json_t *json = summary_json(report->request->selection);
	json_t *functions = json_array();

	for (size_t i = 0; i < report->entries->len; i++)
		json_array_append_new(functions,
				      entry_json(report, &entries[i]));
	json_object_set_new(json, "functions", functions);
	render_json(report->request, json);
}
