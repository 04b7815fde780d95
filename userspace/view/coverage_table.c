// SPDX-License-Identifier: GPL-2.0
/* The coverage view, for a terminal: the totals, and a row for each function. */
#include <inttypes.h>

#include "model/events.h"
#include "view/amount.h"
#include "view/coverage.h"
#include "view/output.h"
#include "view/summary.h"
#include "view/table.h"

static const char *const doubts[COVERED_DOUBT_LIMIT] = {
	[PROF_DOUBT_REFUSED] = "where the kernel allows no probe",
	[PROF_DOUBT_MISSED] = "that may have run when a probe could not tell",
	[PROF_DOUBT_UNLOADED] = "in a module that was unloaded meanwhile",
	[PROF_DOUBT_UNDECODED] = "in code that could not be followed",
	[COVERED_DOUBT_OTHER] = "for a reason that only a newer sprof knows",
	[COVERED_DOUBT_FILE] =
		"not run as far as a damaged or unfinished file tells",
};

static uint64_t count_run(const struct coverage_counts *counts)
{
	return counts->of[COVERAGE_RUN] + counts->of[COVERAGE_PARTLY_RUN];
}

/* Of all, unknown ones included, and rounded down: it never says too much. */
static double percent_run(const struct coverage_counts *counts)
{
	uint64_t tenths =
		1000 * count_run(counts) / MAX(coverage_total(counts), 1);

	return tenths / 10.0;
}

static void print_counts(const struct coverage_book *book, const char *label,
			 const char *things,
			 const struct coverage_counts *counts)
{
	g_autofree char *text =
		coverage_counts_text(book->coverage->kind, counts);

	if (!coverage_total(counts))
		return;
	if (book->coverage->partial && !(book->listed && book->pages->len == 1))
		output_field(book->request, label,
			     "%s, of the %s listed; others may be missing",
			     text, things);
	else
		output_field(book->request, label,
			     "%s%.1f%% of %" PRIu64 " %s: %s",
			     counts->of[COVERAGE_UNKNOWN] ? "at least " : "",
			     percent_run(counts), coverage_total(counts),
			     things, text);
}

static void print_doubts(const struct coverage_book *book)
{
	uint64_t counts[COVERED_DOUBT_LIMIT] = {};

	for (size_t i = 0; i < book->pages->len; i++)
		coverage_count_doubts(coverage_page(book, i)->function, counts);
	for (int i = PROF_DOUBT_NONE + 1; i < COVERED_DOUBT_LIMIT; i++)
		if (counts[i])
			output_field(book->request, "Unknown",
				     "%" PRIu64 " block%s %s", counts[i],
				     counts[i] > 1 ? "s" : "", doubts[i]);
}

static void print_blocks(const struct coverage_book *book)
{
	const struct model *model = book->coverage->model;
	uint64_t duration = 0;
	unsigned int runs = 0;
	bool narrow = false;

	for (uint32_t i = 0; i < model->recordings->len; i++) {
		if (!covered_by(model, i))
			continue;
		duration += model_recording(model, i)->duration;
		narrow |= !model_recording(model, i)->system_wide;
		runs++;
	}
	output_field(book->request, "Coverage",
		     "exact, by probes, over %u run%s of %.2f s%s", runs,
		     runs > 1 ? "s" : "", output_seconds(duration),
		     runs > 1 ? " in all" : "");
	if (narrow)
		output_field(
			book->request, "Scope",
			"only the recorded processes count, and not what kernel threads or interrupts did for them elsewhere");
	if (book->pages->len > 1)
		print_counts(book, "Entered", "functions", &book->functions);
	print_counts(book, "Blocks", "blocks", &book->blocks);
	print_counts(book, "Lines", "lines", &book->lines);
	print_doubts(book);
}

static void print_limit(const struct coverage_book *book)
{
	const struct selection *selection = book->request->selection;
	g_autofree char *least =
		amount_text(selection, book->coverage->detectable);
	bool timed = selection_is_timed(selection);

	output_field(
		book->request, "Limit",
		"code that %s %s%s%s in all is seen with %d%% confidence, and less may well be missed%s",
		timed ? "ran for" : "caused", least, timed ? "" : " of ",
		timed ? "" : selection->event->name,
		COVERAGE_CONFIDENCE_PERCENT,
		timed && !model_sees_irqs_off(selection->event) ?
			"; code with interrupts off is never seen" :
			"");
}

static void print_samples(const struct coverage_book *book)
{
	output_field(
		book->request, "Coverage",
		"a lower bound, from %zu samples: what was not seen may have run",
		book->request->selection->count);
	print_limit(book);
	summary_print_quality(book->request);
	if (book->pages->len > 1)
		print_counts(book, "Entered", "functions", &book->functions);
	print_counts(book, "Lines", "lines", &book->lines);
}

static void print_calls(const struct coverage_book *book)
{
	const struct coverage *coverage = book->coverage;

	output_field(book->request, "Coverage",
		     "exact for functions, by call hooks");
	print_counts(book, "Called", "functions", &book->functions);
	if (book->functions.of[COVERAGE_UNKNOWN])
		output_field(
			book->request, "Unknown", "%s",
			coverage->uncounted ?:
				"they were inlined before hooks were added, and those copies count nothing");
	if (coverage->uninstrumented)
		output_field(
			book->request, "No hooks",
			"%zu more in the same binaries, which are not counted",
			coverage->uninstrumented);
}

void coverage_print_summary(const struct coverage_book *book)
{
	if (book->coverage->kind == COVERAGE_BLOCKS)
		print_blocks(book);
	else if (book->coverage->kind == COVERAGE_SAMPLES)
		print_samples(book);
	else
		print_calls(book);
	if (book->coverage->left_out)
		output_field(book->request, "Left out",
			     "%zu that come with the system; --all lists them",
			     book->coverage->left_out);
}

static void add_share(struct table *table, const struct coverage_counts *counts)
{
	if (counts->of[COVERAGE_UNKNOWN] == coverage_total(counts))
		table_add(table, "-");
	else
		table_add(table, "%.1f%%", percent_run(counts));
}

static void add_block_cells(struct table *table,
			    const struct coverage_counts *counts)
{
	add_share(table, counts);
	table_add(table, "%" PRIu64, counts->of[COVERAGE_RUN]);
	table_add(table, "%" PRIu64, counts->of[COVERAGE_NOT_RUN]);
	table_add(table, "%" PRIu64, counts->of[COVERAGE_UNKNOWN]);
}

static struct table *blocks_table(const struct coverage_book *book)
{
	static const struct table_column columns[] = {
		{ "covered", .right = true }, { "run", .right = true },
		{ "not run", .right = true }, { "unknown", .right = true },
		{ "function", .share = 3 },   { "object", .share = 1 },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));

	for (size_t i = 0; i < book->pages->len; i++) {
		const struct coverage_page *page = coverage_page(book, i);

		add_block_cells(table, &page->blocks);
		table_add(table, "%s", page->name);
		table_add(table, "%s", page->object);
	}
	add_block_cells(table, &book->blocks);
	table_add_rest(table, "(all)");
	return table;
}

static struct table *samples_table(const struct coverage_book *book)
{
	static const struct table_column columns[] = {
		{ "lines", .right = true },    { "seen", .right = true },
		{ "not seen", .right = true }, { "function", .share = 3 },
		{ "object", .share = 1 },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));

	for (size_t i = 0; i < book->pages->len; i++) {
		const struct coverage_page *page = coverage_page(book, i);
		const struct coverage_counts *lines = &page->lines;
		uint64_t cells[] = { coverage_total(lines),
				     lines->of[COVERAGE_RUN],
				     lines->of[COVERAGE_UNKNOWN] };

		if (page->function->state != COVERAGE_RUN && !book->all &&
		    !book->listed) {
			table_add_rest(table,
				       "(%zu more not seen; --all lists them)",
				       book->pages->len - i);
			break;
		}
		for (size_t j = 0; j < G_N_ELEMENTS(cells); j++)
			table_add(table, *cells ? "%" PRIu64 : "-", cells[j]);
		table_add(table, "%s", page->name);
		table_add(table, "%s", page->object);
	}
	return table;
}

static struct table *calls_table(const struct coverage_book *book)
{
	static const struct table_column columns[] = {
		{ "calls", .right = true },
		{ "function", .share = 3 },
		{ "place", .share = 2 },
		{ "object", .share = 1 },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));
	const struct model *model = book->coverage->model;

	for (size_t i = 0; i < book->pages->len; i++) {
		const struct coverage_page *page = coverage_page(book, i);
		const struct coverage_function *function = page->function;
		struct source_line place =
			coverage_place(model, function->function);

		if (function->calls)
			table_add(table, "%" PRIu64, function->calls);
		else if (function->state == COVERAGE_RUN)
			table_add(table, "earlier");
		else
			table_add(table, "%s",
				  coverage_word(COVERAGE_CALLS,
						function->state));
		table_add(table, "%s", page->name);
		if (place.file)
			table_add(table, "%s:%u",
				  source_file_label(model, place.file),
				  place.number);
		else
			table_add(table, "-");
		table_add(table, "%s", page->object);
	}
	return table;
}

void coverage_print_table(const struct coverage_book *book)
{
	static typeof(blocks_table) *const make[] = {
		[COVERAGE_BLOCKS] = blocks_table,
		[COVERAGE_SAMPLES] = samples_table,
		[COVERAGE_CALLS] = calls_table,
	};
	struct table *table = make[book->coverage->kind](book);

	fputc('\n', book->request->out);
	table_print(table, book->request->out, book->request->width);
	table_destroy(table);
}
