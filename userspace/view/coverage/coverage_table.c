// SPDX-License-Identifier: GPL-2.0
/* The coverage view, for a terminal: the totals, and a row for each function. */
#include <inttypes.h>

#include "view/coverage/coverage.h"
#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/render/text_table.h"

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

/* A lower bound: unknown ones count as not run, and it is rounded down. */
static double percent_run(const struct coverage_counts *counts)
{
	uint64_t tenths =
		1000 * count_run(counts) / MAX(coverage_total(counts), 1);

	return tenths / 10.0;
}

static void print_counts(const struct coverage_report *report,
			 const char *label, const char *things,
			 const struct coverage_counts *counts)
{
	g_autofree char *text =
		coverage_counts_text(report->coverage->kind, counts);

	if (!coverage_total(counts))
		return;
	if (report->coverage->partial &&
	    !(report->listed && report->entries->len == 1))
		render_field(report->request, label,
			     "%s, of the %s listed; others may be missing",
			     text, things);
	else
		render_field(report->request, label,
			     "%s%.1f%% of %" PRIu64 " %s: %s",
			     counts->of[COVERAGE_UNKNOWN] ? "at least " : "",
			     percent_run(counts), coverage_total(counts),
			     things, text);
}

static void print_doubts(const struct coverage_report *report)
{
	uint64_t counts[COVERED_DOUBT_LIMIT] = {};

	for (size_t i = 0; i < report->entries->len; i++)
		coverage_count_doubts(coverage_entry(report, i)->function,
				      counts);
	for (int i = PROF_DOUBT_NONE + 1; i < COVERED_DOUBT_LIMIT; i++)
		if (counts[i])
			render_field(report->request, "Unknown",
				     "%" PRIu64 " block%s %s", counts[i],
				     counts[i] > 1 ? "s" : "", doubts[i]);
}

static void print_blocks(const struct coverage_report *report)
{
	const struct model *model = report->coverage->model;
	uint64_t duration = 0;
	unsigned int runs = 0;
	bool narrow = false;

	for (uint32_t i = 0; i < model->recordings->len; i++) {
		if (!model_recording(model, i)->covers)
			continue;
		duration += model_recording(model, i)->duration;
		narrow |= !model_recording(model, i)->system_wide;
		runs++;
	}
	render_field(report->request, "Coverage",
		     "exact, by probes, over %u run%s of %.2f s%s", runs,
		     runs > 1 ? "s" : "", render_seconds(duration),
		     runs > 1 ? " in all" : "");
	if (narrow)
		render_field(
			report->request, "Scope",
			"only the recorded processes count, and not what kernel threads or interrupts did for them elsewhere");
	if (report->entries->len > 1)
		print_counts(report, "Entered", "functions",
			     &report->functions);
	print_counts(report, "Blocks", "blocks", &report->blocks);
	print_counts(report, "Lines", "lines", &report->lines);
	print_doubts(report);
}

static void print_limit(const struct coverage_report *report)
{
	const struct selection *selection = report->request->selection;
	g_autofree char *least =
		amount_text(selection, report->coverage->detectable);
	bool timed = selection->event->timed;

	render_field(
		report->request, "Limit",
		"code that %s %s%s%s in all is seen with %d%% confidence, and less may well be missed%s",
		timed ? "ran for" : "caused", least, timed ? "" : " of ",
		timed ? "" : selection->event->name,
		COVERAGE_CONFIDENCE_PERCENT,
		timed && !selection_has(selection, MODEL_HAS_IRQS_OFF) ?
			"; code with interrupts off is never seen" :
			"");
}

static void print_samples(const struct coverage_report *report)
{
	render_field(
		report->request, "Coverage",
		"a lower bound, from %zu samples: what was not seen may have run",
		report->request->selection->count);
	print_limit(report);
	summary_print_quality(report->request);
	if (report->entries->len > 1)
		print_counts(report, "Entered", "functions",
			     &report->functions);
	print_counts(report, "Lines", "lines", &report->lines);
}

static void print_calls(const struct coverage_report *report)
{
	const struct coverage *coverage = report->coverage;

	render_field(report->request, "Coverage",
		     "exact for functions, by call hooks");
	print_counts(report, "Called", "functions", &report->functions);
	if (report->functions.of[COVERAGE_UNKNOWN])
		render_field(
			report->request, "Unknown", "%s",
			coverage->uncounted ?:
				"they were inlined before hooks were added, and those copies count nothing");
	if (coverage->uninstrumented)
		render_field(
			report->request, "No hooks",
			"%zu more in the same binaries, which are not counted",
			coverage->uninstrumented);
}

void coverage_print_summary(const struct coverage_report *report)
{
	if (report->coverage->kind == COVERAGE_BLOCKS)
		print_blocks(report);
	else if (report->coverage->kind == COVERAGE_SAMPLES)
		print_samples(report);
	else
		print_calls(report);
	if (report->coverage->left_out)
		render_field(report->request, "Left out",
			     "%zu that come with the system; --all lists them",
			     report->coverage->left_out);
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

static struct table *blocks_table(const struct coverage_report *report)
{
	static const struct table_column columns[] = {
		{ "covered", .right = true }, { "run", .right = true },
		{ "not run", .right = true }, { "unknown", .right = true },
		{ "function", .share = 3 },   { "object", .share = 1 },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));

	for_each_item(const struct coverage_entry, entry, report->entries) {
		add_block_cells(table, &entry->blocks);
		table_add(table, "%s", entry->name);
		table_add(table, "%s", entry->object);
	}
	add_block_cells(table, &report->blocks);
	table_add_rest(table, "(all)");
	return table;
}

static struct table *samples_table(const struct coverage_report *report)
{
	static const struct table_column columns[] = {
		{ "lines", .right = true },    { "seen", .right = true },
		{ "not seen", .right = true }, { "function", .share = 3 },
		{ "object", .share = 1 },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));

	for (size_t i = 0; i < report->entries->len; i++) {
		const struct coverage_entry *entry = coverage_entry(report, i);
		const struct coverage_counts *lines = &entry->lines;
		uint64_t cells[] = { coverage_total(lines),
				     lines->of[COVERAGE_RUN],
				     lines->of[COVERAGE_UNKNOWN] };

		if (entry->function->state != COVERAGE_RUN && !report->all &&
		    !report->listed) {
			table_add_rest(table,
				       "(%zu more not seen; --all lists them)",
				       report->entries->len - i);
			break;
		}
		for (size_t j = 0; j < G_N_ELEMENTS(cells); j++)
			table_add(table, *cells ? "%" PRIu64 : "-", cells[j]);
		table_add(table, "%s", entry->name);
		table_add(table, "%s", entry->object);
	}
	return table;
}

static struct table *calls_table(const struct coverage_report *report)
{
	static const struct table_column columns[] = {
		{ "calls", .right = true },
		{ "function", .share = 3 },
		{ "place", .share = 2 },
		{ "object", .share = 1 },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));
	const struct model *model = report->coverage->model;

	for_each_item(const struct coverage_entry, entry, report->entries) {
		const struct coverage_function *function = entry->function;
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
		table_add(table, "%s", entry->name);
		if (place.file)
			table_add(table, "%s:%u",
				  source_file_label(model, place.file),
				  place.number);
		else
			table_add(table, "-");
		table_add(table, "%s", entry->object);
	}
	return table;
}

void coverage_print_table(const struct coverage_report *report)
{
	static typeof(blocks_table) *const make[] = {
		[COVERAGE_BLOCKS] = blocks_table,
		[COVERAGE_SAMPLES] = samples_table,
		[COVERAGE_CALLS] = calls_table,
	};
	struct table *table = make[report->coverage->kind](report);

	fputc('\n', report->request->out);
	table_finish(table, report->request);
}
