// SPDX-License-Identifier: GPL-2.0
/* The annotate view, for a terminal. */
#include <inttypes.h>

#include "base/text.h"
#include "view/annotate.h"
#include "view/render/code.h"
#include "view/render/render.h"
#include "view/render/shorten.h"
#include "view/render/summary.h"
#include "view/render/waiting.h"

#define SHARES_WIDTH 16
#define LEAST_FOLDED 4 /* fewer rows are not worth a line that hides them */
#define LEAST_NAME 12
#define MAX_WRAPS 3

struct printer {
	const struct annotate_report *report;
	const struct request *request;
	const struct model *model;
	const struct annotate_entry *entry;
	uint64_t whole;
	int digits; /* of a line number or an address */
};

/* The room that is left for a name, beside @used columns. */
static size_t room_after(const struct printer *printer, size_t used)
{
	size_t width = printer->request->width;

	return MAX(width - MIN(used, width), LEAST_NAME);
}

static void append_percent(GString *text, uint64_t part, uint64_t whole)
{
	if (part)
		g_string_append_printf(text, "%6.2f%% ",
				       percent_of(part, whole));
	else
		g_string_append_printf(text, "%*s", SHARES_WIDTH / 2, "");
}

static GString *start_row(const struct printer *printer, struct share share)
{
	GString *row = g_string_new(NULL);

	append_percent(row, share.total, printer->whole);
	append_percent(row, share.self, printer->whole);
	return row;
}

/*
 * How many of a run of @cold rows without samples to hide, and with *@kept how
 * many come before those. A run at either end has context on one side only.
 */
static uint64_t fold(const struct printer *printer, uint64_t cold, bool first,
		     bool last, uint64_t *kept)
{
	uint64_t context = printer->report->context;
	uint64_t shown;

	*kept = first ? 0 : context;
	shown = *kept + (last ? 0 : context);
	return cold >= shown + LEAST_FOLDED ? cold - shown : 0;
}

static void put_fold(const struct printer *printer, uint64_t count,
		     const char *things)
{
	render_line(printer->request, "%*s  (%" PRIu64 " %s without samples)",
		    SHARES_WIDTH + printer->digits, "...", count, things);
}

/* A line with samples is too important to cut short, so it is continued. */
static void put_line(const struct printer *printer,
		     const struct annotation_block *block, uint32_t number)
{
	struct share share = annotation_line_share(block, number);
	g_autoptr(GString) head = start_row(printer, share);
	g_autofree char *text = listing_text(
		printer->model, (struct source_line){ block->file, number });
	const char *rest = text ?: "";
	size_t room;

	g_string_append_printf(head, "%*u  ", printer->digits, number);
	room = room_after(printer, head->len);
	for (int i = 0; share.total && i < MAX_WRAPS && text_width(rest) > room;
	     i++) {
		g_autofree char *part = shorten_end(rest, room);
		size_t length = strlen(part) - strlen("..");

		render_line(printer->request, "%s%.*s \\", head->str,
			    (int)length, rest);
		memset(head->str, ' ', head->len);
		rest += length;
	}
	render_line(printer->request, "%s%s", head->str, rest);
}

/* The lines from @from until @to, which have no samples. */
static void put_cold_lines(const struct printer *printer,
			   const struct annotation_block *block, uint64_t from,
			   uint64_t to, bool last)
{
	uint64_t length = listing_length(printer->model, block->file);
	uint64_t kept, hidden;

	to = MIN(to, length + 1);
	if (from >= to)
		return;
	hidden = fold(printer, to - from, false, last, &kept);
	for (uint64_t number = from; number < to; number++) {
		if (hidden && number == from + kept) {
			put_fold(printer, hidden, "lines");
			number += hidden - 1;
		} else {
			put_line(printer, block, number);
		}
	}
}

static void put_block(struct printer *printer,
		      const struct annotation_block *block)
{
	uint64_t next = block->first;

	printer->digits = MAX(g_snprintf(NULL, 0, "%u", block->last), 4);
	for_each_pointer(const struct annotation_line, line, block->lines) {
		put_cold_lines(printer, block, next, line->number, false);
		put_line(printer, block, line->number);
		next = line->number + 1ULL;
	}
	put_cold_lines(printer, block, next, block->last + 1ULL, true);
}

static void put_block_title(const struct printer *printer,
			    const struct annotation_block *block)
{
	const char *label = source_file_label(printer->model, block->file);
	g_autoptr(GString) row = start_row(printer, block->share);
	bool found = listing_length(printer->model, block->file);
	g_autofree char *name = NULL, *tail = NULL;

	tail = g_strdup_printf(", %s %s%s",
			       block->inlined ? "inlined from" : "in", label,
			       found ? "" : " (not found)");
	name = shorten_name(annotation_block_name(printer->model,
						  printer->entry->annotation,
						  block),
			    room_after(printer, row->len + text_width(tail)));
	fputc('\n', printer->request->out);
	render_line(printer->request, "%s%s%s", row->str, name, tail);
}

static void put_annotation(struct printer *printer)
{
	const struct annotation *annotation = printer->entry->annotation;
	double least = printer->request->min_percent;
	size_t small = 0;

	for (size_t i = 0; i < annotation->blocks->len; i++) {
		const struct annotation_block *block =
			annotation->blocks->pdata[i];
		g_autofree char *path = NULL;

		if (i && block->inlined &&
		    percent_of(block->share.total, annotation->share.total) <
			    least) {
			small++;
			continue;
		}
		if (i) {
			put_block_title(printer, block);
		} else {
			path = text_shorten(block->file->path,
					    room_after(printer,
						       SHARES_WIDTH + 6));
			render_line(printer->request,
				    "  total    self line  %s", path);
		}
		put_block(printer, block);
	}
	if (annotation->unplaced.total) {
		g_autoptr(GString) row =
			start_row(printer, annotation->unplaced);

		render_line(printer->request, "%s(at no known line)", row->str);
	}
	if (small)
		render_line(
			printer->request,
			"%*s(%zu more inlined, each under %g%% of the function)",
			SHARES_WIDTH, "", small, least);
}

static void put_instruction(const struct printer *printer,
			    const struct assembly_row *row, uint32_t *last_line)
{
	g_autoptr(GString) text = start_row(printer, row->share);
	g_autofree char *origin = code_origin(printer->model,
					      printer->entry->function,
					      row->address, last_line);

	if (origin)
		render_line(printer->request, "%*s%s", SHARES_WIDTH, "",
			    origin);
	code_append_row(printer->request, text, printer->entry->assembly, row);
	render_line(printer->request, "%s", text->str);
}

static void put_assembly(struct printer *printer)
{
	const GArray *list = printer->entry->assembly->rows;
	const struct assembly_row *rows = (void *)list->data;
	uint32_t last_line = 0;

	printer->digits = code_digits(printer->entry->assembly);
	render_line(printer->request, "  total    self   %s",
		    model_in_kernel(printer->model, printer->entry->function) ?
			    "offset" :
			    "address");
	for (size_t from = 0, to; from < list->len; from = to + 1) {
		uint64_t kept, hidden;

		for (to = from; to < list->len && !rows[to].share.total;)
			to++;
		hidden =
			fold(printer, to - from, !from, to == list->len, &kept);
		for (size_t i = from; i <= to && i < list->len; i++) {
			if (hidden && i == from + kept) {
				put_fold(printer, hidden, "instructions");
				i += hidden - 1;
				last_line = 0;
			} else {
				put_instruction(printer, &rows[i], &last_line);
			}
		}
	}
}

static void put_heading(const struct printer *printer)
{
	const struct annotate_entry *entry = printer->entry;
	const struct request *request = printer->request;
	uint64_t all = request->selection->weight;
	const struct model *model = printer->model;
	const char *name = model_function_name(model, entry->function);
	g_autofree char *fitted = shorten_name(
		entry->source_name ?: name, room_after(printer, RENDER_INDENT));

	fputc('\n', request->out);
	render_field(request, "Function", "%s in %s", fitted,
		     entry->source_name ?
			     name :
			     model_object_name(model, entry->function));
	render_field(
		request, "Share",
		"%.2f%% total, %.2f%% self (%" PRIu64 " and %" PRIu64 " %s)%s",
		percent_of(entry->share.total, all),
		percent_of(entry->share.self, all),
		selection_samples(request->selection, entry->share.total),
		selection_samples(request->selection, entry->share.self),
		amount_noun(request->selection),
		printer->report->relative ? "; below, that total is 100%" : "");
}

void annotate_print_text(const struct annotate_report *report)
{
	g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
	const struct request *request = report->request;
	struct printer printer = { .report = report,
				   .request = request,
				   .model = request->model };

	summary_print(request);
	waiting_print(request);
	for_each_item(const struct annotate_entry, entry, report->entries) {
		printer.entry = entry;
		printer.whole = report->relative ? entry->share.total :
						   request->selection->weight;
		put_heading(&printer);
		efficiency_print(report->ratios, request,
				 (struct ratio_key){ .function =
							     entry->function });
		code_print_reasons(request, given, entry->no_source,
				   entry->assembly);
		fputc('\n', request->out);
		if (entry->assembly)
			put_assembly(&printer);
		else
			put_annotation(&printer);
	}
	if (report->left_out)
		render_line(request, "\n(%zu more function%s under %g%%)",
			    report->left_out, report->left_out > 1 ? "s" : "",
			    request->min_percent);
}
