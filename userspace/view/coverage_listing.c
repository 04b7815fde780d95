// SPDX-License-Identifier: GPL-2.0
/* The coverage view, for a terminal: marked source or instructions. */
#include <inttypes.h>

#include "base/text.h"
#include "view/code.h"
#include "view/coverage.h"
#include "view/output.h"
#include "view/shorten.h"

#define MARK_WIDTH 8
#define NUMBER_WIDTH 5
#define LONGEST_GAP 40 /* of lines without code that are still listed */

/* What a test has missed is what the eye should find. */
static const char *mark_of(const struct coverage_book *book,
			   enum coverage_state state)
{
	if (state == COVERAGE_NOT_RUN)
		return "NOT RUN";
	if (state == COVERAGE_PARTLY_RUN)
		return "partly";
	return coverage_word(book->coverage->kind, state);
}

static void put_line(const struct coverage_book *book,
		     const struct coverage_sheet *sheet, uint32_t number,
		     const char *mark)
{
	g_autofree char *text = listing_text(
		book->listings, (struct source_line){ sheet->file, number });

	if (text || *mark)
		output_line(book->request, "%*s %*u  %s", MARK_WIDTH, mark,
			    NUMBER_WIDTH, number, text ?: "");
}

static void put_sheet(const struct coverage_book *book,
		      const struct coverage_sheet *sheet)
{
	uint64_t next = sheet->first;

	for (size_t i = 0; i < sheet->lines->len; i++) {
		const struct coverage_line *line = coverage_line(sheet, i);

		if (line->number - next > LONGEST_GAP)
			output_line(book->request, "%*s",
				    MARK_WIDTH + 1 + NUMBER_WIDTH, "...");
		else
			for (; next < line->number; next++)
				put_line(book, sheet, next, "");
		put_line(book, sheet, line->number,
			 mark_of(book, coverage_line_state(line)));
		next = line->number + 1;
	}
}

/* A header's function that is marked alike throughout adds nothing to its call. */
static bool is_folded(const struct coverage_book *book,
		      const struct coverage_page *page,
		      const struct coverage_sheet *sheet)
{
	const struct coverage_sheet *own = page->sheets->pdata[0];
	struct coverage_counts counts = {};

	if (book->all || !sheet->inlined)
		return false;
	if (book->inlined)
		return !book->inlined(book->coverage->model, sheet);
	coverage_count_lines(sheet, &counts);
	return sheet->file != own->file &&
	       counts.of[coverage_line_state(coverage_line(sheet, 0))] ==
		       sheet->lines->len;
}

static void put_title(const struct coverage_book *book,
		      const struct coverage_sheet *sheet)
{
	const struct model *model = book->coverage->model;
	size_t indent = MARK_WIDTH + NUMBER_WIDTH + 3;
	size_t room = book->request->width - indent;
	g_autofree char *title = NULL, *name = NULL;

	if (sheet->inlined) {
		name = shorten_name(coverage_sheet_name(model, sheet),
				    room / 2);
		title = g_strdup_printf("%s, inlined from %s", name,
					source_file_label(model, sheet->file));
	} else {
		title = text_shorten(sheet->file->path, room);
	}
	fputc('\n', book->request->out);
	output_line(book->request, "%*s%s", (int)indent, "line  ", title);
}

static void put_source(const struct coverage_book *book,
		       const struct coverage_page *page)
{
	size_t folded = 0;

	for (size_t i = 0; i < page->sheets->len; i++) {
		const struct coverage_sheet *sheet = page->sheets->pdata[i];

		if (is_folded(book, page, sheet)) {
			folded++;
			continue;
		}
		put_title(book, sheet);
		put_sheet(book, sheet);
	}
	if (folded)
		output_line(book->request,
			    "\n(%zu more inlined; --all lists them)", folded);
}

static void put_origin(const struct coverage_book *book,
		       const struct coverage_part *part, uint64_t address,
		       uint32_t *last)
{
	g_autofree char *origin = code_origin(book->coverage->model,
					      book->listings, part->function,
					      address, last);

	if (origin)
		output_line(book->request, "%*s %s", MARK_WIDTH, "", origin);
}

static void put_instructions(const struct coverage_book *book,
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
		put_origin(book, part, rows[i].address, &last);
		g_string_printf(text, "%*s ", MARK_WIDTH,
				mark_of(book, block->state));
		code_append_row(book->request, text, assembly, &rows[i]);
		output_line(book->request, "%s", text->str);
	}
}

/* All that is left to show when the code is not known. */
static void put_addresses(const struct coverage_book *book,
			  const struct coverage_part *part)
{
	bool sampled = book->coverage->kind == COVERAGE_SAMPLES;
	uint32_t last = 0;

	for (size_t i = 0; i < part->blocks->len; i++) {
		const struct covered_block *block = coverage_block(part, i);

		if (sampled && block->state != COVERAGE_RUN)
			continue;
		put_origin(book, part, block->start, &last);
		output_line(book->request, "%*s %6" PRIx64, MARK_WIDTH,
			    mark_of(book, block->state), block->start);
	}
}

static void put_code(const struct coverage_book *book,
		     const struct coverage_page *page)
{
	const struct model *model = book->coverage->model;

	for (size_t i = 0; i < page->assemblies->len; i++) {
		const struct assembly *assembly = page->assemblies->pdata[i];
		const struct coverage_part *part =
			coverage_part(page->function, i);

		fputc('\n', book->request->out);
		output_line(book->request, "%*s  %s", MARK_WIDTH + 7,
			    model_in_kernel(model, part->function) ? "offset" :
								     "address",
			    model_function_name(model, part->function));
		if (assembly->instructions)
			put_instructions(book, part, assembly);
		else
			put_addresses(book, part);
	}
}

static void put_counts(const struct coverage_book *book, const char *label,
		       const struct coverage_counts *counts)
{
	g_autofree char *text =
		coverage_counts_text(book->coverage->kind, counts);

	if (coverage_total(counts))
		output_field(book->request, label, "%s", text);
}

static void put_heading(const struct coverage_book *book,
			const struct coverage_page *page, GHashTable *given)
{
	const struct request *request = book->request;
	const struct assembly *assembly =
		page->assemblies ? page->assemblies->pdata[0] : NULL;
	g_autofree char *name =
		shorten_name(page->name, request->width - OUTPUT_INDENT);

	fputc('\n', request->out);
	output_field(request, "Function", "%s in %s", name, page->object);
	if (book->pages->len > 1 && book->coverage->kind == COVERAGE_BLOCKS)
		put_counts(book, "Blocks", &page->blocks);
	if (book->pages->len > 1)
		put_counts(book, "Lines", &page->lines);
	code_print_reasons(request, given, page->no_source, assembly);
}

void coverage_print_listings(const struct coverage_book *book)
{
	g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < book->pages->len; i++) {
		const struct coverage_page *page = coverage_page(book, i);

		put_heading(book, page, given);
		if (page->assemblies)
			put_code(book, page);
		else
			put_source(book, page);
	}
}
