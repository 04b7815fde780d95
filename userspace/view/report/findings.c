// SPDX-License-Identifier: GPL-2.0
#include "view/report/findings.h"

#include "analysis/hotspots.h"
#include "analysis/runners.h"
#include "base/text.h"
#include "view/activity_verdict.h"
#include "view/render/code.h"
#include "view/render/render.h"
#include "view/render/shorten.h"

#define SECOND_PERCENT 10 /* a second place is worth its line */
#define PART_PERCENT 25 /* a function is named beside its process */

#define DETAIL_WIDTH \
	26 /* of a callee or a host, before a name is shortened for it */
#define LEAST_WIDTH 12
#define ARGUMENT_WIDTH 40

struct findings {
	const struct request *request;
	const struct model *model;
	size_t room; /* for places, in lines */
	size_t printed;
	uint64_t cpu_time; /* the profiler's own included, as in the table */
	char *next; /* the arguments of the command to suggest */
};

static size_t line_room(const struct findings *findings)
{
	return findings->request->width - RENDER_INDENT;
}

static size_t less(size_t width, size_t by)
{
	return width - MIN(width, by);
}

/* Without the file that tells it from its namesakes, if @label gives that anyway. */
static char *name_beside(const char *function, const char *label)
{
	g_autofree char *suffix =
		label ? g_strdup_printf(" (%.*s)",
					(int)(strrchr(label, ':') - label),
					label) :
			NULL;

	if (!suffix || !g_str_has_suffix(function, suffix))
		return g_strdup(function);
	return g_strndup(function, strlen(function) - strlen(suffix));
}

/* "find (words.c:10) > strcmp". What follows the line is the first to go. */
static void append_spot(const struct findings *findings, GString *text,
			const struct hotspot *spot)
{
	g_autofree char *label =
		spot->line ? place_label(findings->model, spot->line) : NULL;
	g_autofree char *line = label ? g_strdup_printf(" (%s)", label) :
					g_strdup("");
	g_autofree char *function = name_beside(spot->function, label);
	const char *detail = spot->callee ?: spot->host;
	const char *joint = spot->callee ? " > " : ", inlined in ";
	size_t room = less(line_room(findings),
			   text_width(text->str) + text_width(line));
	size_t reserved =
		detail ? MIN(strlen(joint) + text_width(detail), DETAIL_WIDTH) :
			 0;
	size_t least = MIN(text_width(name_last_component(function)), room);
	g_autofree char *name = shorten_name(
		function, MAX(MAX(less(room, reserved), least), LEAST_WIDTH));
	g_autofree char *shown = NULL;

	g_string_append_printf(text, "%s%s", name, line);
	room = less(room, text_width(name) + strlen(joint));
	if (!detail ||
	    room < MIN(text_width(name_last_component(detail)), DETAIL_WIDTH))
		return;
	shown = shorten_name(detail, room);
	g_string_append_printf(text, "%s%s", joint, shown);
}

static void print_place(struct findings *findings, const GString *text)
{
	render_line(findings->request, "%-*s%s", RENDER_INDENT,
		    findings->printed++ ? "" : "Where:", text->str);
}

/* Only the first suggestion counts. @argument is printable, or NULL. */
static void suggest(struct findings *findings, const char *words,
		    const char *argument)
{
	g_autofree char *quoted = argument ? text_for_shell(argument) : NULL;

	if (!findings->next)
		findings->next = g_strjoin(" ", words, quoted, NULL);
}

/* Every view takes a name as it was shortened. */
static void suggest_function(struct findings *findings, const char *view,
			     const char *name)
{
	g_autofree char *last = names_unqualified(name);
	g_autofree char *shorter = shorten_name(name, ARGUMENT_WIDTH);
	bool plain =
		*last && strlen(last) <= ARGUMENT_WIDTH &&
		!last[strspn(last, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_")];

	if (*name == '-')
		suggest(findings, "tree", NULL);
	else
		suggest(findings, view,
			plain && strcmp(shorter, name) ? last : shorter);
}

static void suggest_for(struct findings *findings, const struct hotspot *spot)
{
	if (spot->line)
		suggest_function(findings, "annotate", spot->function);
	else if (spot->named && !spot->callee)
		suggest_function(findings, "callers", spot->function);
	else
		suggest(findings, "tree", NULL);
}

/* By stack, and all 0. The caller frees it. */
static uint64_t *no_weights(const struct model *model)
{
	return g_new0(uint64_t, model->stacks->len);
}

static uint64_t add_weight(uint64_t *weights, const struct pick *pick)
{
	weights[pick->sample->stack] += pick->weight;
	return pick->weight;
}

/* @whole says what the shares are of, as in "CPU time", and @total is that weight. */
static void print_functions(struct findings *findings, const uint64_t *weights,
			    const char *whole, uint64_t total, size_t most)
{
	g_autoptr(GArray) spots = hotspots_find(findings->model, weights, most);

	for (size_t i = 0; i < spots->len; i++) {
		const struct hotspot *spot =
			&g_array_index(spots, struct hotspot, i);
		double percent = percent_of(spot->weight, total);
		g_autoptr(GString) text = g_string_new(NULL);

		if (i && percent < SECOND_PERCENT)
			break;
		g_string_printf(text, "%.0f%% of %s: ", percent, whole);
		append_spot(findings, text, spot);
		print_place(findings, text);
		suggest_for(findings, spot);
	}
}

/* A program's hottest function, if it has one and there is room. */
static void append_function(const struct findings *findings, GString *text,
			    const struct runners *program)
{
	g_autofree uint64_t *weights = runners_weigh_stacks(program);
	g_autoptr(GArray) spots = hotspots_find(findings->model, weights, 1);
	const struct hotspot *spot = &g_array_index(spots, struct hotspot, 0);

	if (percent_of(spot->weight, program->weight) < PART_PERCENT ||
	    text_width(text->str) + LEAST_WIDTH + LEAST_WIDTH >
		    line_room(findings))
		return;
	g_string_append(text, ", in ");
	append_spot(findings, text, spot);
}

struct program {
	const char *name;
	struct runners *runners;
	double percent;
};

static void print_program(struct findings *findings, const char *whole,
			  const struct program *program,
			  const struct program *beside)
{
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text, "%.0f%% of %s: %s", program->percent, whole,
			program->name);
	if (beside)
		g_string_append_printf(text, "; %.0f%%: %s", beside->percent,
				       beside->name);
	else
		append_function(findings, text, program->runners);
	print_place(findings, text);
}

/* The heaviest two, which share a line if there is only one. Uses @all up. */
static void print_programs(struct findings *findings, struct runners *all,
			   const char *whole, uint64_t total, size_t lines)
{
	struct program top[2];
	bool both;

	if (!all->weight)
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(top); i++) {
		top[i].runners = runners_take_program(all, &top[i].name);
		top[i].percent = percent_of(top[i].runners->weight, total);
	}
	both = top[1].percent >= SECOND_PERCENT;
	print_program(findings, whole, &top[0],
		      both && lines < 2 ? &top[1] : NULL);
	if (both && lines >= 2)
		print_program(findings, whole, &top[1], NULL);
	/* A second --comm would widen the selection. */
	if (findings->request->filter.comms)
		suggest(findings, "threads", NULL);
	suggest(findings, "--comm", runners_process(top[0].runners));
	for (size_t i = 0; i < G_N_ELEMENTS(top); i++)
		runners_destroy(top[i].runners);
}

static const char *noun_of(const struct selection *selection)
{
	if (selection->path)
		return "the critical path";
	if (selection->event->probe)
		return "hits";
	return selection->event->timed ? "CPU time" : selection->event->name;
}

/* In a command of several steps, such as a build, CPU time says little of what was waited for. */
static bool print_steps(struct findings *findings, const struct runners *ran)
{
	const struct selection *selection = findings->request->selection;
	const struct model_recording *recording =
		model_recording(findings->model, 0);
	struct filter filter = *selection->filter;
	struct runners *steps;
	struct selection *path;

	if (findings->model->recordings->len > 1 || !recording->of_command ||
	    !recording->ticks.period || filter_narrows(&filter) ||
	    !runners_are_several(ran, true))
		return false;
	filter.wall = filter.critical_path = true;
	path = selection_create(findings->model, &filter, NULL);
	if (!path)
		return false;
	steps = runners_create(path);
	if (steps->weight)
		suggest(findings, "critical-path", NULL);
	print_programs(findings, steps, noun_of(path), path->weight,
		       findings->room);
	runners_destroy(steps);
	selection_destroy(path);
	return findings->printed;
}

static void print_running(struct findings *findings, struct runners *ran,
			  size_t most)
{
	const char *whole = noun_of(findings->request->selection);
	g_autofree uint64_t *weights = NULL;

	if (runners_are_several(ran, false)) {
		print_programs(findings, ran, whole, findings->cpu_time, most);
		return;
	}
	weights = runners_weigh_stacks(ran);
	print_functions(findings, weights, whole, findings->cpu_time, most);
}

/* A thread that lacks a CPU is helped by the same changes as one that has it. */
static bool wants_cpu(const struct elapsed_part *part)
{
	return part->cause == ACTIVITY_USER ||
	       part->cause == ACTIVITY_WAIT(PROF_CAUSE_RUNQUEUE) ||
	       part->cause == ACTIVITY_WAIT(PROF_CAUSE_THROTTLED);
}

static void print_waits(struct findings *findings,
			const struct activity *activity,
			const struct elapsed_part *part, size_t most)
{
	g_autofree uint64_t *weights = no_weights(findings->model);
	uint64_t total = 0;
	g_autofree char *whole =
		g_strdup_printf("%s time", activity_cause_name(part->cause));

	for_each_pick(pick, activity->selection)
		if (elapsed_level(activity, pick->sample) == part->level)
			total += add_weight(weights, pick);
	suggest(findings, "activity", NULL);
	print_functions(findings, weights, whole, total, most);
}

static bool print_hang(struct findings *findings, const struct verdict *verdict)
{
	g_autofree uint64_t *weights = no_weights(findings->model);
	uint64_t total = 0;

	for_each_pointer(const struct activity_thread, thread, verdict->stuck)
		total += add_weight(weights, thread->stuck);
	if (!total && verdict->stall)
		total += add_weight(weights, verdict->stall);
	if (!total)
		return false;
	suggest(findings, "activity", NULL);
	print_functions(findings, weights, "that wait", total, findings->room);
	return true;
}

/* A place for each cause that the verdict names, or else two for its only one. */
static void print_parts(struct findings *findings,
			const struct activity *activity,
			const struct elapsed *elapsed, struct runners *ran)
{
	const struct elapsed_part *parts = elapsed->parts;
	bool two = percent_of(parts[1].time, elapsed->total) >=
			   VERDICT_BRIEF_PERCENT &&
		   !(wants_cpu(&parts[0]) && wants_cpu(&parts[1]));
	size_t each = two ? 1 : findings->room;

	if (activity->whole_system) {
		print_running(findings, ran, findings->room);
		return;
	}
	for (int i = 0; i <= two && findings->printed < findings->room; i++) {
		if (wants_cpu(&parts[i]))
			print_running(findings, ran, each);
		else
			print_waits(findings, activity, &parts[i], each);
	}
}

/* It loses clauses from its end until it fits two lines. */
static void print_verdict(struct findings *findings, char *text)
{
	while (text_width(text) + LEAST_WIDTH > 2 * line_room(findings) &&
	       strstr(text, "; "))
		*g_strrstr(text, "; ") = '\0';
	render_field(findings->request, "Verdict", "%s", text);
	if (text_width(text) > line_room(findings))
		findings->room--;
}

static double print_with_waits(struct findings *findings,
			       const struct selection *wall,
			       struct runners *ran)
{
	struct activity *activity = activity_create(wall);
	struct verdict verdict;
	g_autofree char *text = activity_brief_verdict(activity, &verdict);
	double waited = elapsed_waited_percent(&verdict.elapsed);

	print_verdict(findings, text);
	if (!print_hang(findings, &verdict) && !print_steps(findings, ran))
		print_parts(findings, activity, &verdict.elapsed, ran);
	/* A whole system always has threads that wait. */
	if (activity->whole_system)
		waited = 0;
	verdict_deinit(&verdict);
	activity_destroy(activity);
	return waited;
}

static void print_load(struct findings *findings)
{
	const struct selection *selection = findings->request->selection;
	g_autofree char *time = render_duration(findings->cpu_time);
	g_autofree char *text = g_strdup_printf(
		"%s of CPU time kept %.2f CPUs busy%s", time,
		percent_of(findings->cpu_time, selection->duration) / 100,
		model_recording(findings->model, 0)->wall ?
			"" :
			"; waits were not recorded");

	print_verdict(findings, text);
}

static void print_next(const struct findings *findings)
{
	const struct request *request = findings->request;
	const char *same = request->same_samples ?: "";

	if (!findings->next)
		return;
	if (text_width(same) > line_room(findings))
		render_field(request, "Next",
			     "sprofalyze %s, with the same files and options",
			     findings->next);
	else
		fprintf(request->out, "%-*ssprofalyze %s%s\n", RENDER_INDENT,
			"Next:", findings->next, same);
}

double findings_print(const struct request *request)
{
	struct findings findings = { request, request->model, .room = 2 };
	const struct selection *selection = request->selection;
	bool timed = selection->event->timed && !selection->path;
	struct selection *wall;
	struct runners *ran;
	double waited = 0;

	if (!selection_has(selection, MODEL_HAS_SAMPLING) ||
	    (!selection->count && !selection->waits_left_out))
		return 0;
	findings.cpu_time = selection->weight -
			    (selection->path ? 0 : selection->wait_weight);
	ran = runners_create(selection);
	wall = selection_with_waits(selection);
	if (wall) {
		waited = print_with_waits(&findings, wall, ran);
	} else {
		if (timed)
			print_load(&findings);
		print_running(&findings, ran, findings.room);
	}
	print_next(&findings);
	selection_destroy(wall);
	runners_destroy(ran);
	g_free(findings.next);
	return waited;
}
