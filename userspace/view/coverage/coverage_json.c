// SPDX-License-Identifier: GPL-2.0
/* The coverage view, for programs: nothing is folded or shortened. */
#include "view/coverage/coverage.h"
#include "view/render/code.h"
#include "view/render/render.h"
#include "view/render/summary.h"

static const char *const kind_names[] = {
	[COVERAGE_BLOCKS] = "blocks",
	[COVERAGE_SAMPLES] = "samples",
	[COVERAGE_CALLS] = "calls",
};

/* As in "not_run"; NULL if there is no such state. */
static const char *key_of(const struct coverage_report *report,
			  enum coverage_state state)
{
	g_autofree char *key =
		g_strdup(coverage_word(report->coverage->kind, state));

	return key ? g_intern_string(g_strdelimit(key, " ", '_')) : NULL;
}

static json_t *counts_json(const struct coverage_report *report,
			   const struct coverage_counts *counts, bool lines)
{
	json_t *json = json_object();

	for (int state = 0; state < COVERAGE_PARTLY_RUN + lines; state++)
		if (key_of(report, state))
			render_set_count(json, key_of(report, state),
					 counts->of[state]);
	return json;
}

static void set_counts(const struct coverage_report *report, json_t *json,
		       const struct coverage_counts *blocks,
		       const struct coverage_counts *lines)
{
	if (report->coverage->kind == COVERAGE_BLOCKS)
		json_object_set_new(json, "blocks",
				    counts_json(report, blocks, false));
	if (coverage_total(lines))
		json_object_set_new(json, "lines",
				    counts_json(report, lines, true));
}

static json_t *section_json(const struct coverage_report *report,
			    const struct coverage_entry *entry,
			    const struct coverage_section *section)
{
	json_t *lines = json_array();

	for_each_item(const struct coverage_line, line, section->lines) {
		g_autofree char *text = listing_text(
			report->request->model,
			(struct source_line){ section->file, line->number });

		json_push(lines, "{s:I, s:s, s:s?}", "line",
			  (json_int_t)line->number, "state",
			  key_of(report, coverage_line_state(line)), "text",
			  text);
	}
	return json_pack("{s:s, s:b, s:s, s:o}", "function",
			 section->inlined ?
				 source_symbol_name(report->coverage->model,
						    section->inlined) :
				 entry->name,
			 "inlined", !!section->inlined, "file",
			 section->file->path, "lines", lines);
}

static json_t *blocks_json(const struct coverage_report *report,
			   const struct coverage_part *part)
{
	json_t *list = json_array();

	for_each_item(const struct covered_block, block, part->blocks)
		json_push(list, "{s:o, s:I, s:s, s:s*}", "address",
			  code_address_json(block->start), "size",
			  (json_int_t)(block->end - block->start), "state",
			  key_of(report, block->state), "reason",
			  covered_doubt_name(block->doubt));
	return list;
}

static json_t *instructions_json(const struct coverage_report *report,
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
		row = code_row_json(report->coverage->model, assembly,
				    &rows[i]);
		json_object_set_new(row, "state",
				    json_string(key_of(report, block->state)));
		json_array_append_new(list, row);
	}
	return list;
}

static json_t *part_json(const struct coverage_report *report,
			 const struct coverage_entry *entry, size_t index)
{
	const struct coverage_part *part =
		coverage_part(entry->function, index);
	const struct assembly *assembly =
		entry->assemblies ? entry->assemblies->pdata[index] : NULL;
	json_t *json = json_pack("{s:s}", "function",
				 model_function_name(report->coverage->model,
						     part->function));

	if (report->coverage->kind == COVERAGE_BLOCKS)
		json_object_set_new(json, "blocks", blocks_json(report, part));
	if (assembly && assembly->problem)
		json_object_set_new(json, "no_code",
				    json_string(assembly->problem->message));
	else if (assembly)
		json_object_set_new(json, "instructions",
				    instructions_json(report, part, assembly));
	return json;
}

static void set_listing(const struct coverage_report *report, json_t *json,
			const struct coverage_entry *entry)
{
	json_t *source = json_array(), *parts = json_array();

	for (size_t i = 0; i < entry->sections->len; i++)
		json_array_append_new(source,
				      section_json(report, entry,
						   entry->sections->pdata[i]));
	for (size_t i = 0; i < entry->function->parts->len; i++)
		json_array_append_new(parts, part_json(report, entry, i));
	json_extend(json, "{s:o, s:s*, s:o}", "source", source, "no_source",
		    entry->no_source, "parts", parts);
}

static void set_calls(const struct coverage_report *report, json_t *json,
		      const struct coverage_function *function)
{
	struct source_line place =
		coverage_place(report->coverage->model, function->function);

	render_set_count(json, "calls", function->calls);
	json_extend(json, "{s:s?, s:o?}", "file",
		    place.file ? place.file->path : NULL, "line",
		    place.file ? json_integer(place.number) : NULL);
}

static json_t *entry_json(const struct coverage_report *report,
			  const struct coverage_entry *entry)
{
	json_t *json = json_pack("{s:s, s:s, s:s}", "function", entry->name,
				 "object", entry->object, "state",
				 key_of(report, entry->function->state));

	set_counts(report, json, &entry->blocks, &entry->lines);
	if (report->coverage->kind == COVERAGE_CALLS)
		set_calls(report, json, entry->function);
	if (report->listed)
		set_listing(report, json, entry);
	return json;
}

static json_t *coverage_json(const struct coverage_report *report)
{
	const struct coverage *coverage = report->coverage;
	json_t *json = json_pack(
		"{s:s, s:b, s:b, s:o}", "kind", kind_names[coverage->kind],
		"exact", coverage->kind != COVERAGE_SAMPLES, "partial",
		coverage->partial, "functions",
		counts_json(report, &report->functions, false));

	set_counts(report, json, &report->blocks, &report->lines);
	render_set_count(json, "left_out", coverage->left_out);
	if (coverage->kind == COVERAGE_SAMPLES) {
		render_set_count(json, "detectable_weight",
				 coverage->detectable);
		render_set_count(json, "confidence_percent",
				 COVERAGE_CONFIDENCE_PERCENT);
	} else if (coverage->kind == COVERAGE_CALLS) {
		render_set_count(json, "uninstrumented",
				 coverage->uninstrumented);
	}
	return json;
}

void coverage_print_json(const struct coverage_report *report)
{
	json_t *functions = json_array(), *json;

	for (size_t i = 0; i < report->entries->len; i++)
		json_array_append_new(functions,
				      entry_json(report,
						 coverage_entry(report, i)));
	json = summary_json(report->request->selection);
	json_object_set_new(json, "coverage", coverage_json(report));
	json_object_set_new(json, "functions", functions);
	render_json(report->request, json);
}
