// SPDX-License-Identifier: GPL-2.0
/* The coverage view, for a terminal: marked source or instructions. */
#include <inttypes.h>

#include "base/text.h"
#include "view/coverage/coverage.h"
#include "view/render/code.h"
#include "view/render/render.h"
#include "view/render/shorten.h"

#define MARK_WIDTH 8
#define NUMBER_WIDTH 5
#define LONGEST_GAP 40 /* of lines without code that are still listed */

/* What a test has missed is what the eye should find. */
static const char *mark_of(const struct coverage_report *report,
			   enum coverage_state state)
{
	if (state == COVERAGE_NOT_RUN)
		return "NOT RUN";
	if (state == COVERAGE_PARTLY_RUN)
		return "partly";
	return coverage_word(report->coverage->kind, state);
}

static void put_line(const struct coverage_report *report,
		     const struct coverage_section *section, uint32_t number,
		     const char *mark)
{
	g_autofree char *text =
		listing_text(report->request->model,
			     (struct source_line){ section->file, number });

	if (text || *mark)
		render_line(report->request, "%*s %*u  %s", MARK_WIDTH, mark,
			    NUMBER_WIDTH, number, text ?: "");
}

static void put_section(const struct coverage_report *report,
			const struct coverage_section *section)
{
	uint64_t next = section->first;

	for_each_item(const struct coverage_line, line, section->lines) {
		if (line->number - next > LONGEST_GAP)
			render_line(report->request, "%*s",
				    MARK_WIDTH + 1 + NUMBER_WIDTH, "...");
		else
			for (; next < line->number; next++)
				put_line(report, section, next, "");
		put_line(report, section, line->number,
			 mark_of(report, coverage_line_state(line)));
		next = line->number + 1;
	}
}

/* A header's function that is marked alike throughout adds nothing to its call. */
static bool is_folded(const struct coverage_report *report,
		      const struct coverage_entry *entry,
		      const struct coverage_section *section)
{
	const struct coverage_section *own = entry->sections->pdata[0];
	struct coverage_counts counts = {};

	if (report->all || !section->inlined)
		return false;
	if (report->inlined)
		return !report->inlined(report->coverage->model, section);
	coverage_count_lines(section, &counts);
	return section->file != own->file &&
	       counts.of[coverage_line_state(coverage_line(section, 0))] ==
		       section->lines->len;
}

static void put_title(const struct coverage_report *report,
		      const struct coverage_section *section)
{
	const struct model *model = report->coverage->model;
	size_t indent = MARK_WIDTH + NUMBER_WIDTH + 3;
	size_t room = report->request->width - indent;
	g_autofree char *title = NULL, *name = NULL;

	if (section->inlined) {
		name = shorten_name(source_symbol_name(model, section->inlined),
				    room / 2);
		title = g_strdup_printf("%s, inlined from %s", name,
					source_file_label(model,
							  section->file));
	} else {
		title = text_shorten(section->file->path, room);
	}
	fputc('\n', report->request->out);
	render_line(report->request, "%*s%s", (int)indent, "line  ", title);
}

static void put_source(const struct coverage_report *report,
		       const struct coverage_entry *entry)
{
	size_t folded = 0;

	for_each_pointer(const struct coverage_section, section,
			 entry->sections) {
		if (is_folded(report, entry, section)) {
			folded++;
			continue;
		}
		put_title(report, section);
		put_section(report, section);
	}
	if (folded)
		render_line(report->request,
			    "\n(%zu more inlined; --all lists them)", folded);
}

static void put_origin(const struct coverage_report *report,
		       const struct coverage_part *part, uint64_t address,
		       uint32_t *last)
{
	g_autofree char *origin = code_origin(report->coverage->model,
					      part->function, address, last);

	if (origin)
		render_line(report->request, "%*s %s", MARK_WIDTH, "", origin);
}

static void put_instructions(const struct coverage_report *report,
			     const struct coverage_part *part,
			     const struct assembly *assembly)
{
	const struct assembly_row *rows = (void *)assembly->rows->data;
	uint32_t last = 0;

	for (size_t i = 0; i < assembly->rows->len; i++) {
		const struct covered_block *block =
			coverage_row_block(part, &rows[i]);
		g_autoptr(GString) text = g_string_new(NULL);

		if (!block)
			continue;
		put_origin(report, part, rows[i].address, &last);
		g_string_printf(text, "%*s ", MARK_WIDTH,
				mark_of(report, block->state));
		code_append_row(report->request, text, assembly, &rows[i]);
		render_line(report->request, "%s", text->str);
	}
}

/* All that is left to show when the code is not known. */
static void put_addresses(const struct coverage_report *report,
			  const struct coverage_part *part)
{
	bool sampled = report->coverage->kind == COVERAGE_SAMPLES;
	uint32_t last = 0;

	for_each_item(const struct covered_block, block, part->blocks) {
		if (sampled && block->state != COVERAGE_RUN)
			continue;
		put_origin(report, part, block->start, &last);
		render_line(report->request, "%*s %6" PRIx64, MARK_WIDTH,
			    mark_of(report, block->state), block->start);
	}
}

static void put_code(const struct coverage_report *report,
		     const struct coverage_entry *entry)
{
	const struct model *model = report->coverage->model;

	for (size_t i = 0; i < entry->assemblies->len; i++) {
		const struct assembly *assembly = entry->assemblies->pdata[i];
		const struct coverage_part *part =
			coverage_part(entry->function, i);

		fputc('\n', report->request->out);
		render_line(report->request, "%*s  %s", MARK_WIDTH + 7,
			    model_in_kernel(model, part->function) ? "offset" :
								     "address",
			    model_function_name(model, part->function));
		if (assembly->instructions)
			put_instructions(report, part, assembly);
		else
			put_addresses(report, part);
	}
}

static void put_counts(const struct coverage_report *report, const char *label,
		       const struct coverage_counts *counts)
{
	g_autofree char *text =
		coverage_counts_text(report->coverage->kind, counts);

	if (coverage_total(counts))
		render_field(report->request, label, "%s", text);
}

static void put_heading(const struct coverage_report *report,
			const struct coverage_entry *entry, GHashTable *given)
{
	const struct request *request = report->request;
	const struct assembly *assembly =
		entry->assemblies ? entry->assemblies->pdata[0] : NULL;
	g_autofree char *name =
		shorten_name(entry->name, request->width - RENDER_INDENT);

	fputc('\n', request->out);
	render_field(request, "Function", "%s in %s", name, entry->object);
	if (report->entries->len > 1 &&
	    report->coverage->kind == COVERAGE_BLOCKS)
		put_counts(report, "Blocks", &entry->blocks);
	if (report->entries->len > 1)
		put_counts(report, "Lines", &entry->lines);
	code_print_reasons(request, given, entry->no_source, assembly);
}

void coverage_print_listings(const struct coverage_report *report)
{
	g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_item(const struct coverage_entry, entry, report->entries) {
		put_heading(report, entry, given);
		if (entry->assemblies)
			put_code(report, entry);
		else
			put_source(report, entry);
	}
}
