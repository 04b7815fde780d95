// SPDX-License-Identifier: GPL-2.0
/* What each process and thread was doing or waiting for, and on which line. */
#include "analysis/elapsed.h"
#include "view/activity_json.h"
#include "view/activity_verdict.h"
#include "view/render/code.h"
#include "view/render/efficiency.h"
#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/request.h"

/* What is shown unless -p says otherwise. */
#define LARGE_PERCENT 5 /* of the longest thread: it gets lines and wakers */
#define PLACES 3
#define THREADS 12

#define MORE ", .."
#define WAKERS 3
#define BAR_WIDTH 40
#define THREAD_INDENT \
	34 /* the most that a row of threads has before its causes */

struct page {
	const struct request *request;
	const struct activity *activity;
	struct blamer *blamer;
	struct ratios *ratios;
	struct activity_time time; /* of the active threads of programs */
};

struct rank {
	struct activity_process *process;
	uint64_t time;
};

static gboolean stalls_by_process;

static int longer_cause(const void *a, const void *b, void *by_cause)
{
	const uint64_t *times = by_cause;

	return heavier_first(times[*(const int *)a], times[*(const int *)b]);
}

/* Returns how many have any time. */
static int sort_causes(const struct activity_time *time,
		       int causes[ACTIVITY_CAUSES])
{
	int count = 0;

	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++)
		if (time->by_cause[cause])
			causes[count++] = cause;
	g_qsort_with_data(causes, count, sizeof(*causes), longer_cause,
			  (void *)time->by_cause);
	return count;
}

/* "77% user, 19% file", for the causes that round to something and fit. */
static char *spell_causes(const struct activity_time *time, size_t room)
{
	int causes[ACTIVITY_CAUSES], count = sort_causes(time, causes);
	GString *text = g_string_new(NULL);

	for (int i = 0; i < count; i++) {
		double percent =
			percent_of(time->by_cause[causes[i]], time->total);
		size_t before = text->len;

		if (percent <= 0.5)
			break;
		g_string_append_printf(text, "%s%.0f%% %s", i ? ", " : "",
				       percent, activity_cause_name(causes[i]));
		if (i &&
		    text->len + (i + 1 < count ? strlen(MORE) : 0) > room) {
			g_string_append(g_string_truncate(text, before),
					room ? MORE : "");
			break;
		}
	}
	return g_string_free(text, false);
}

/* Whether the row at @index is shown, where by default only @most are. */
static bool is_shown(const struct page *page, size_t index, size_t most,
		     uint64_t part, uint64_t whole)
{
	const struct request *request = page->request;

	return percent_of(part, whole) >= request->min_percent &&
	       (request->min_percent_given || index < most);
}

static void add_places(const struct page *page, struct table *table,
		       const GArray *places, uint64_t whole)
{
	for (size_t i = 0; i < places->len; i++) {
		const struct blame_place *place =
			&g_array_index(places, struct blame_place, i);

		/*
		 * The first is always shown: if it is small, the profile is flat.
		 */
		if (i && !is_shown(page, i, PLACES, place->weight, whole))
			break;
		table_add_blanks(table, 1);
		table_add(table, "%s", i ? "" : "at");
		table_add_percent(table, place->weight, whole);
		place_add_blamed(table, page->request->model, place);
	}
}

static char *spell_waker(const struct model *model,
			 const struct blame_waker *waker,
			 const struct activity_process *process)
{
	const struct model_thread *thread = waker->thread;
	const char *label;

	if (waker->kind == MODEL_WAKER_NOBODY)
		return g_strdup("nothing while recorded");
	if (waker->kind == MODEL_WAKER_UNKNOWN)
		return g_strdup("a waker that only the module sees");
	if (!thread)
		return g_strdup(waker->timeouts ? "a timeout" : "an interrupt");
	if (waker->tids->len > 1 && (thread->process == process->name ||
				     thread->process == thread->name))
		return g_strdup_printf("%s (%u threads)", thread->name,
				       waker->tids->len);
	if (waker->tids->len > 1)
		return g_strdup_printf("%s (%u threads) of %s", thread->name,
				       waker->tids->len, thread->process);

	label = model_process_label(model, thread);
	if (thread->process == thread->name)
		return g_strdup_printf("%s (TID %u)", label, thread->tid);
	if (thread->process == process->name)
		return g_strdup_printf("%s (TID %u)", thread->name,
				       thread->tid);
	return g_strdup_printf("%s (TID %u) of %s", thread->name, thread->tid,
			       label);
}

static void add_wakers(const struct page *page, struct table *table,
		       const GArray *wakers,
		       const struct activity_process *process)
{
	for (size_t i = 0; i < wakers->len; i++) {
		const struct blame_waker *waker =
			&g_array_index(wakers, struct blame_waker, i);
		g_autofree char *text =
			spell_waker(page->request->model, waker, process);

		if (i && !is_shown(page, i, WAKERS, waker->weight,
				   process->time.total))
			break;
		table_add_blanks(table, 1);
		table_add(table, "%s", i ? "" : "ended by");
		table_add_percent(table, waker->weight, process->time.total);
		table_add_rest(table, "%s", text);
	}
}

/*
 * Compares with the longest thread, as threads that only wait for it dilute shares.
 */
static bool is_large(const struct request *request,
		     const struct activity_process *process, uint64_t part)
{
	const struct activity_thread *longest = process->active->pdata[0];

	return percent_of(part, process->time.total) >= request->min_percent &&
	       (request->min_percent_given ||
		percent_of(part, longest->time.total) >= LARGE_PERCENT);
}

static void print_causes(const struct page *page,
			 const struct activity_process *process)
{
	static const struct table_column columns[] = {
		{ .title = "cause" },
		{ .title = "seconds", .right = true },
		{ .title = "share", .right = true },
		{ .title = "", .share = 3 },
		{ .title = "", .share = 2 },
		{ .title = "", .share = 3, .prose = true },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));
	const struct activity_time *time = &process->time;
	int causes[ACTIVITY_CAUSES], count = sort_causes(time, causes);
	const struct request *request = page->request;
	struct blame blame;

	blame_init(&blame, page->blamer, process->active);
	for (int i = 0; i < count; i++) {
		uint64_t part = time->by_cause[causes[i]];
		g_autofree char *bar = g_strnfill(
			table_bar_length(part, time->total,
					 MIN(BAR_WIDTH, request->width / 3)),
			'#');

		table_add(table, "%s", activity_cause_name(causes[i]));
		table_add(table, "%.3f", render_seconds(part));
		table_add_percent(table, part, time->total);
		table_add_rest(table, "%s", bar);
		if (!is_large(request, process, part))
			continue;
		add_places(page, table, blame.places[causes[i]], time->total);
		add_wakers(page, table, blame.wakers[causes[i]], process);
	}
	blame_deinit(&blame);
	table_finish(table, request);
}

/* "; 90% at pool.c:40", for the largest cause of @threads. */
static char *spell_place(const struct page *page, const GPtrArray *threads,
			 const struct activity_time *time)
{
	const struct blame_place *place;
	int causes[ACTIVITY_CAUSES];
	g_autofree char *label = NULL;
	struct blame blame;
	char *text;

	sort_causes(time, causes);
	blame_init(&blame, page->blamer, threads);
	place = &g_array_index(blame.places[causes[0]], struct blame_place, 0);
	if (place->line)
		label = place_label(page->request->model, place->line);
	text = g_strdup_printf("; %.0f%% %s %s",
			       percent_of(place->weight, time->total),
			       label ? "at" : "in", label ?: place->function);
	blame_deinit(&blame);
	return text;
}

static void add_time(const struct page *page, struct table *table,
		     const struct activity_time *time, const char *suffix)
{
	g_autofree char *causes = spell_causes(
		time, *suffix ? 0 : page->request->width - THREAD_INDENT);

	table_add(table, "%.3f", render_seconds(time->total));
	table_add(table, "%s%s", causes, suffix);
}

static void add_active_threads(const struct page *page, struct table *table,
			       const struct activity_process *process)
{
	const GPtrArray *threads = process->active;
	const struct request *request = page->request;
	struct activity_time rest = {};
	size_t small = 0;

	for (size_t i = 0; i < threads->len; i++) {
		const struct activity_thread *thread = threads->pdata[i];

		if (request->min_percent_given ?
			    !request_shows(request, i, thread->time.total,
					   process->time.total) :
			    i >= THREADS) {
			activity_add_time(&rest, &thread->time);
			small++;
			continue;
		}
		table_add(table, "%u", thread->id.tid);
		table_add(table, "%s%s",
			  model_thread_label(request->model, &thread->id),
			  model_on_host(request->model, thread->id.host));
		add_time(page, table, &thread->time, "");
	}
	if (!small)
		return;

	table_add_blanks(table, 1);
	table_add(table, "(%zu more)", small);
	add_time(page, table, &rest, "");
}

static void add_idle_threads(const struct page *page, struct table *table,
			     const struct activity_process *process)
{
	for_each_pointer(struct activity_thread, thread, process->idle) {
		g_autoptr(GPtrArray) one = g_ptr_array_new();
		g_autofree char *place = NULL;

		g_ptr_array_add(one, thread);
		place = spell_place(page, one, &thread->time);
		table_add(table, "%u", thread->id.tid);
		table_add(table, "%s (idle)",
			  model_thread_label(page->request->model,
					     &thread->id));
		add_time(page, table, &thread->time, place);
	}
}

static void print_threads(const struct page *page,
			  const struct activity_process *process)
{
	static const struct table_column columns[] = {
		{ .title = "TID", .right = true },
		{ .title = "thread", .share = 1, .least = TABLE_COMM_WIDTH },
		{ .title = "seconds", .right = true },
		{ .title = "spent on", .share = 4, .prose = true },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));

	add_active_threads(page, table, process);
	if (page->request->min_percent_given && !page->request->min_percent) {
		add_idle_threads(page, table, process);
	} else if (process->idle->len) {
		g_autofree char *place =
			spell_place(page, process->idle, &process->idle_time);

		table_add_blanks(table, 1);
		table_add(table, "(%u idle)", process->idle->len);
		add_time(page, table, &process->idle_time, place);
	}
	fputc('\n', page->request->out);
	table_finish(table, page->request);
}

/* With its arguments, if all the processes of the name have the same. */
static const char *label_of(const struct page *page,
			    const struct activity_process *process)
{
	const struct model_thread *first = process->members->pdata[0];

	for_each_pointer(const struct model_thread, member, process->members)
		if (member->args != first->args)
			return process->name;
	return model_process_label(page->request->model, first);
}

static void print_process(const struct page *page,
			  const struct activity_process *process)
{
	g_autofree char *pids =
		render_members(page->request->model, process->members);
	unsigned int count = process->active->len;

	fputc('\n', page->request->out);
	render_field(page->request, "Process",
		     "%s (%s): %.3f s in %u%s thread%s",
		     label_of(page, process), pids,
		     render_seconds(process->time.total), count,
		     process->idle->len ? " active" : "",
		     count == 1 ? "" : "s");
	if (stalls_by_process)
		stalls_print(page->ratios, page->request, process->name);
	print_causes(page, process);
	/* A lone thread's row would repeat the table. */
	if (count + process->idle->len > 1)
		print_threads(page, process);
}

/* One row for @processes, which were idle throughout or are too small to show. */
static void print_others(const struct page *page, const GPtrArray *processes,
			 bool idle)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *causes = NULL;
	struct activity_time time = {};

	for_each_pointer(const struct activity_process, process, processes) {
		activity_add_time(&time,
				  idle ? &process->idle_time : &process->time);
		g_ptr_array_add(names, (char *)label_of(page, process));
	}
	if (!names->len)
		return;

	causes = spell_causes(&time, SIZE_MAX);
	fputc('\n', page->request->out);
	render_field(page->request, idle ? "Idle" : "Others", "%s: %.3f s, %s",
		     model_list(page->request->model, names, PLACES),
		     render_seconds(time.total), causes);
}

static uint64_t ran(const struct activity_process *process)
{
	return activity_running(&process->time) +
	       activity_running(&process->idle_time);
}

static int ran_longer(const void *a, const void *b)
{
	return heavier_first(ran(*(void **)a), ran(*(void **)b));
}

/* The one row of the kernel's threads, or of sprof's own. */
static void print_role(const struct page *page, enum activity_role role,
		       const char *label)
{
	g_autoptr(GPtrArray) processes = g_ptr_array_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	unsigned int threads = 0;
	uint64_t time = 0;

	for_each_pointer(struct activity_process, process,
			 page->activity->processes)
		if (process->role == role)
			g_ptr_array_add(processes, process);
	g_ptr_array_sort(processes, ran_longer);
	for_each_pointer(const struct activity_process, process, processes) {
		g_ptr_array_add(names, (char *)process->name);
		threads += process->active->len + process->idle->len;
		time += ran(process);
	}
	if (threads)
		render_field(page->request, label,
			     "%u thread%s ran for %.3f s: %s", threads,
			     threads == 1 ? "" : "s", render_seconds(time),
			     model_list(page->request->model, names, 2));
}

static void print_headline(const struct page *page)
{
	const struct activity *activity = page->activity;
	g_autofree char *causes =
		spell_causes(&page->time, page->request->width - RENDER_INDENT);
	g_autofree char *note = NULL;
	size_t active = 0, idle = 0;

	for_each_pointer(const struct activity_process, process,
			 activity->processes) {
		active += process->role ? 0 : process->active->len;
		idle += process->role ? 0 : process->idle->len;
	}
	activity_print_verdict(page->request, activity, page->blamer);
	if (active)
		render_field(page->request, "Time", "%s", causes);
	if (idle)
		note = g_strdup_printf(
			"; %zu idle, left out of the percentages", idle);
	render_field(page->request, "Threads", "%zu active in %.2f s%s", active,
		     render_seconds(activity->selection->duration), note ?: "");
	if (stalls_by_process || ratios_event(page->ratios, RATIO_STALLED))
		stalls_print(page->ratios, page->request, NULL);
	summary_print_quality(page->request);
}

/* A process that only waited for another comes after it. */
static GArray *rank_programs(const struct activity *activity)
{
	GArray *ranks = array_of(struct rank);

	for_each_pointer(struct activity_process, process,
			 activity->processes) {
		struct rank rank = { process,
				     elapsed_own_time(activity, process) };

		if (!process->role)
			g_array_append_val(ranks, rank);
	}
	sort_heaviest(ranks, struct rank, time);
	return ranks;
}

static void print_text(const struct page *page)
{
	g_autoptr(GArray) ranks = rank_programs(page->activity);
	g_autoptr(GPtrArray) small = g_ptr_array_new();
	g_autoptr(GPtrArray) idle = g_ptr_array_new();
	size_t shown = 0;

	print_headline(page);
	for_each_item(const struct rank, rank, ranks) {
		struct activity_process *process = rank->process;

		if (!process->active->len)
			g_ptr_array_add(idle, process);
		else if (shown++ && !is_shown(page, 0, 1, process->time.total,
					      page->time.total))
			g_ptr_array_add(small, process);
		else
			print_process(page, process);
	}
	print_others(page, small, false);
	print_others(page, idle, true);
	print_role(page, ACTIVITY_KTHREAD, "Kernel");
	print_role(page, ACTIVITY_SPROF, "sprof");
}

static void print_json(const struct page *page)
{
	const struct request *request = page->request;
	/* This comes first, for the summary has the warnings that it leads to. */
	json_t *own = activity_json(page->activity, page->blamer, page->ratios,
				    request->min_percent);

	json_object_update_missing_new(own, summary_json(request->selection));
	render_json(request, own);
}

static bool run(const struct request *request, GError **error)
{
	struct activity *activity = activity_create(request->selection);
	struct page page = {
		.request = request,
		.activity = activity,
		.blamer = blamer_create(activity),
		.ratios = ratios_create(request->selection),
	};

	for_each_pointer(const struct activity_process, process,
			 activity->processes)
		if (!process->role)
			activity_add_time(&page.time, &process->time);
	if (request->json)
		print_json(&page);
	else
		print_text(&page);
	ratios_destroy(page.ratios);
	blamer_destroy(page.blamer);
	activity_destroy(activity);
	return true;
}

static bool prepare(struct request *request, GError **error)
{
	request->filter.wall = true;
	return true;
}

static const GOptionEntry options[] = {
	{ "stalls", 0, 0, G_OPTION_ARG_NONE, &stalls_by_process,
	  "Each process's time waiting for memory", NULL },
	{}
};

const struct view activity_view = {
	.name = "activity",
	.summary = "what threads did or waited for, and on which line",
	.examples =
		"  sprofalyze activity               why it took so long\n"
		"  sprofalyze activity --tid 4711    one thread's lines and wakers\n"
		"  sprofalyze activity -p 0.1        with smaller causes, lines and threads\n",
	.takes = VIEW_JSON | VIEW_MIN_PERCENT,
	.options = options,
	.prepare = prepare,
	.run = run,
};
