// SPDX-License-Identifier: GPL-2.0
#include "view/activity_verdict.h"

#include "view/render/code.h"
#include "view/render/render.h"

/* Shares of the elapsed time. */
#define MAIN_PERCENT 50 /* one cause gives the verdict its title */
#define CLAUSE_PERCENT 10 /* a cause is mentioned */
#define CONTENDED_PERCENT \
	25 /* so are waits for locks or quota, summed over threads */
#define PARALLEL_PERCENT 120 /* so is the number of CPUs */

/* Shares of the running time. */
#define MOSTLY_PERCENT 60
#define NEARLY_HALF_PERCENT 40

#define CLAUSES 3
#define STUCK_ROWS 10

struct sentence {
	const struct activity *activity;
	const struct model *model;
	struct blamer
		*blamer; /* NULL for a brief verdict, which gives no lines */
	struct verdict verdict;
	const char *kind; /* for JSON */
	struct culprits subject; /* of the last clause */
	GString *text;
};

#define say(sentence, ...) g_string_append_printf((sentence)->text, __VA_ARGS__)

static const char *cause_key(unsigned int cause)
{
	return cause == ACTIVITY_USER ? "running" : activity_cause_name(cause);
}

static const char *title_of(unsigned int cause)
{
	switch (cause) {
	case ACTIVITY_USER:
		return "CPU-bound";
	case ACTIVITY_WAIT(PROF_CAUSE_RUNQUEUE):
		return "Short of CPUs";
	case ACTIVITY_WAIT(PROF_CAUSE_THROTTLED):
		return "Throttled";
	case ACTIVITY_WAIT(PROF_CAUSE_FILE):
		return "I/O-bound";
	case ACTIVITY_WAIT(PROF_CAUSE_PAGING):
		return "Paging";
	case ACTIVITY_WAIT(PROF_CAUSE_LOCK):
		return "Lock-bound";
	case ACTIVITY_WAIT(PROF_CAUSE_SLEEP):
		return "Sleeping";
	default:
		return "Waiting";
	}
}

static void say_duration(struct sentence *sentence, const char *before,
			 uint64_t time)
{
	g_autofree char *text = render_duration(time);

	say(sentence, "%s%s", before, text);
}

static void say_thread(struct sentence *sentence, uint32_t row)
{
	const struct model_thread *id =
		&activity_thread(sentence->activity, row)->id;
	const char *label = model_process_label(sentence->model, id);

	if (id->tid == id->pid)
		say(sentence, "%s", label);
	else if (id->name == id->process)
		say(sentence, "thread %u of %s", id->tid, label);
	else
		say(sentence, "thread %s (%u) of %s", id->name, id->tid, label);
}

static void say_culprits(struct sentence *sentence,
			 const struct culprits *culprits)
{
	const char *label =
		model_process_label(sentence->model, &culprits->first->id);

	if (culprits->threads == 1 || culprits->lesser)
		say_thread(sentence, culprits->sample->attr->thread);
	if (culprits->threads == 1)
		return;
	if (culprits->lesser)
		say(sentence, " and %u less busy thread%s", culprits->lesser,
		    culprits->lesser > 1 ? "s" : "");
	else if (culprits->processes == 1)
		say(sentence, "%u threads of %s", culprits->threads, label);
	else
		say(sentence, "%s and %u other process%s", label,
		    culprits->processes - 1,
		    culprits->processes > 2 ? "es" : "");
}

static void say_action(struct sentence *sentence,
		       const struct model_sample *sample)
{
	const char *cgroup =
		model_thread(sentence->model, sample->attr->thread)->cgroup;

	if (sample->cause != PROF_CAUSE_THROTTLED)
		say(sentence, " %s", wait_phrase(sample->cause, sample->kind));
	else if (*cgroup)
		say(sentence, " waited for CPU quota in cgroup %s", cgroup);
	else
		say(sentence, " waited for a cgroup's CPU quota");
}

/* "thread 7 of app waited for a lock for 7.00 s at app.c:12, until app woke it" */
static void say_wait(struct sentence *sentence, const struct pick *pick)
{
	const struct model_sample *wait = pick->sample;
	uint32_t line = sentence->blamer ?
				blame_sample(sentence->blamer, wait).line :
				0;

	say_thread(sentence, wait->attr->thread);
	say_action(sentence, wait);
	say_duration(sentence, " for ",
		     verdict_wait_length(sentence->activity, pick));
	say_duration(sentence, " of the ",
		     sentence->activity->selection->duration);
	if (line) {
		g_autofree char *label = place_label(sentence->model, line);

		say(sentence, ", at %s", label);
	}
	if (model_waker_of(wait) == MODEL_WAKER_THREAD) {
		say(sentence, ", until ");
		say_thread(sentence, wait->attr->waker);
		say(sentence, " woke it");
	}
}

static void say_stuck(struct sentence *sentence)
{
	const GPtrArray *stuck = sentence->verdict.stuck;
	const struct activity_thread *first = stuck->pdata[0];

	sentence->kind = "stuck";
	say(sentence, "Stuck: ");
	if (stuck->len > 1) {
		say(sentence, "%u threads were still blocked at the end",
		    stuck->len);
		say_duration(sentence, ", for up to ", first->stuck->weight);
		return;
	}
	say_wait(sentence, first->stuck);
	say(sentence, ", and still did at the end");
}

static void say_cpus(struct sentence *sentence, uint64_t ran, uint64_t time)
{
	const struct activity_time *all = &sentence->activity->time;
	double kernel = percent_of(all->by_cause[ACTIVITY_KERNEL],
				   activity_running(all));

	if (percent_of(ran, time) >= PARALLEL_PERCENT)
		say(sentence, ", on %.1f CPUs", (double)ran / time);
	if (kernel >= MOSTLY_PERCENT)
		say(sentence, ", mostly in the kernel");
	else if (kernel >= NEARLY_HALF_PERCENT)
		say(sentence, ", about half in the kernel");
}

/* Begins a clause, without naming the same threads twice in a row. */
static void say_clause(struct sentence *sentence, const char *separator,
		       const struct culprits *culprits)
{
	if (culprits->first == sentence->subject.first &&
	    culprits->threads == sentence->subject.threads &&
	    culprits->lesser == sentence->subject.lesser) {
		say(sentence, "; %s", culprits->threads > 1 ? "they" : "it");
	} else {
		say(sentence, "%s", separator);
		say_culprits(sentence, culprits);
	}
	say_action(sentence, culprits->sample);
	sentence->subject = *culprits;
}

static void say_part(struct sentence *sentence, const struct elapsed_part *part)
{
	const struct elapsed *elapsed = &sentence->verdict.elapsed;
	struct culprits culprits = culprits_of_part(sentence->activity, part);

	say_clause(sentence, part == elapsed->parts ? ": " : "; ", &culprits);
	say(sentence, " for %.0f%%", percent_of(part->time, elapsed->total));
	if (part == elapsed->parts) {
		say_duration(sentence, " of the ", elapsed->total);
		say(sentence, "%s", elapsed->partial ? " counted" : "");
	}
	if (part->cause == ACTIVITY_USER)
		say_cpus(sentence, culprits.time, part->time);
}

/* Threads can lose much time to @cause while another always runs. */
static void say_contention(struct sentence *sentence, unsigned int cause)
{
	struct culprits culprits = culprits_of_cause(sentence->activity, cause);

	if (!culprits.first ||
	    percent_of(culprits.time, sentence->verdict.elapsed.total) <
		    CONTENDED_PERCENT)
		return;
	say_clause(sentence, "; ", &culprits);
	say_duration(sentence, " for ", culprits.time);
	say(sentence, "%s", culprits.threads > 1 ? " in all" : "");
}

/* Leaves out the causes in the set @said. */
static void say_contentions(struct sentence *sentence, uint32_t said)
{
	static const unsigned int causes[] = {
		ACTIVITY_WAIT(PROF_CAUSE_LOCK),
		ACTIVITY_KIND(WAIT_GIL),
		ACTIVITY_WAIT(PROF_CAUSE_THROTTLED),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(causes); i++)
		if (!(said & 1U << causes[i]))
			say_contention(sentence, causes[i]);
}

/* Only the module does, and it has since it had shared ticks. */
static bool tells_throttling(const struct model *model)
{
	for_each_recording(recording, model)
		if (!recording->ticks.period)
			return false;
	return true;
}

static void say_division(struct sentence *sentence)
{
	const struct elapsed *elapsed = &sentence->verdict.elapsed;
	const struct elapsed_part *parts = elapsed->parts;
	bool mixed = percent_of(parts->time, elapsed->total) < MAIN_PERCENT;
	unsigned int spare = sentence->blamer ? sentence->verdict.spare : 0;
	int least = sentence->blamer ? CLAUSE_PERCENT : VERDICT_BRIEF_PERCENT;
	uint32_t said = 0;

	sentence->kind = mixed ? "mixed" : cause_key(parts->cause);
	say(sentence, "%s", mixed ? "Mixed" : title_of(parts->cause));
	if (!mixed && parts->cause == ACTIVITY_WAIT(PROF_CAUSE_RUNQUEUE) &&
	    !tells_throttling(sentence->model))
		say(sentence, ", or throttled by a cgroup");
	for (int i = 0; i < CLAUSES; i++) {
		if (i && percent_of(parts[i].time, elapsed->total) < least)
			break;
		say_part(sentence, &parts[i]);
		said |= 1U << parts[i].cause;
	}
	say_contentions(sentence, said);
	if (spare)
		say(sentence, "; %u thread%s waited for work", spare,
		    spare > 1 ? "s" : "");
}

/* Unrelated programs have no elapsed time in common. */
static void say_system(struct sentence *sentence)
{
	const struct activity *activity = sentence->activity;
	struct culprits ran =
		culprits_of_part(activity, &(struct elapsed_part){});
	const struct pick *longest = sentence->verdict.longest;
	uint64_t duration = activity->selection->duration;

	sentence->kind = "system";
	say(sentence, "Whole system: ");
	if (longest && percent_of(verdict_wait_length(activity, longest),
				  duration) >= CLAUSE_PERCENT) {
		say_wait(sentence, longest);
		say(sentence, "; ");
	}
	say(sentence, "%.2f CPUs were busy",
	    percent_of(ran.time, duration) / 100);
	if (percent_of(ran.time, duration) >= CLAUSE_PERCENT) {
		say(sentence, ", mostly with ");
		say_culprits(sentence, &ran);
	}
	say_contentions(sentence, 0);
}

static void compose(struct sentence *sentence, const struct activity *activity,
		    struct blamer *blamer)
{
	const struct verdict *verdict = &sentence->verdict;

	*sentence = (struct sentence){
		.activity = activity,
		.model = activity->selection->model,
		.blamer = blamer,
		.kind = "none",
		.text = g_string_new(NULL),
	};
	verdict_init(&sentence->verdict, activity);
	if (verdict->stuck->len) {
		say_stuck(sentence);
	} else if (verdict->stall) {
		sentence->kind = "stalled";
		say(sentence, "Stalled: ");
		say_wait(sentence, verdict->stall);
	} else if (!verdict->elapsed.parts->time) {
		say(sentence, "Nothing was sampled");
	} else if (activity->whole_system) {
		say_system(sentence);
	} else {
		say_division(sentence);
	}
}

static void discard(struct sentence *sentence)
{
	verdict_deinit(&sentence->verdict);
	g_string_free(sentence->text, true);
}

static void add_stuck(struct table *table, const struct sentence *sentence,
		      const struct activity_thread *thread)
{
	const struct model_sample *wait = thread->stuck->sample;
	struct blame_place place = blame_sample(sentence->blamer, wait);

	table_add(table, "%u", thread->id.tid);
	table_add(table, "%s%s",
		  model_thread_label(sentence->model, &thread->id),
		  model_on_host(sentence->model, thread->id.host));
	table_add(table, "%.3f", render_seconds(thread->stuck->weight));
	table_add(table, "%s", wait_name(wait->cause, wait->kind));
	place_add_blamed(table, sentence->model, &place);
}

static void print_stuck(const struct request *request,
			const struct sentence *sentence)
{
	static const struct table_column columns[] = {
		{ .title = "TID", .right = true },
		{ .title = "stuck thread",
		  .share = 1,
		  .least = TABLE_COMM_WIDTH },
		{ .title = "seconds", .right = true },
		{ .title = "cause" },
		{ .title = "at", .share = 3 },
		{ .title = "", .share = 2 },
		{ .title = "", .share = 3, .prose = true },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));
	const GPtrArray *stuck = sentence->verdict.stuck;
	size_t rows = request->min_percent_given ? stuck->len :
						   MIN(stuck->len, STUCK_ROWS);

	for (size_t i = 0; i < rows; i++)
		add_stuck(table, sentence, stuck->pdata[i]);
	if (rows < stuck->len) {
		table_add_blanks(table, 1);
		table_add_rest(table, "(%zu more; -p 0 lists them)",
			       stuck->len - rows);
	}
	fputc('\n', request->out);
	table_finish(table, request);
	fputc('\n', request->out);
}

void activity_print_verdict(const struct request *request,
			    const struct activity *activity,
			    struct blamer *blamer)
{
	struct sentence sentence;

	compose(&sentence, activity, blamer);
	render_field(request, "Verdict", "%s", sentence.text->str);
	if (sentence.verdict.stuck->len)
		print_stuck(request, &sentence);
	discard(&sentence);
}

char *activity_brief_verdict(const struct activity *activity,
			     struct verdict *verdict)
{
	struct sentence sentence;

	compose(&sentence, activity, NULL);
	*verdict = sentence.verdict;
	return g_string_free(sentence.text, false);
}

static json_t *stuck_json(const struct sentence *sentence)
{
	json_t *list = json_array();

	for_each_pointer(const struct activity_thread, thread,
			 sentence->verdict.stuck) {
		const struct model_sample *wait = thread->stuck->sample;
		struct blame_place place = blame_sample(sentence->blamer, wait);
		json_t *json = model_thread_json(&thread->id);

		json_object_update_new(
			json, place_json(sentence->model, place.function,
					 place.object, place.line));
		json_extend(json, "{s:s, s:f}", "cause",
			    wait_name(wait->cause, wait->kind), "seconds",
			    render_seconds(thread->stuck->weight));
		json_array_append_new(list, json);
	}
	return list;
}

json_t *activity_verdict_json(const struct activity *activity,
			      struct blamer *blamer)
{
	json_t *parts = json_array(), *json;
	struct sentence sentence;

	compose(&sentence, activity, blamer);
	for (int i = 0; i < ACTIVITY_CAUSES; i++) {
		const struct elapsed_part *part =
			&sentence.verdict.elapsed.parts[i];

		if (part->time)
			json_push(parts, "{s:s, s:f}", "cause",
				  cause_key(part->cause), "seconds",
				  render_seconds(part->time));
	}
	json = json_pack("{s:{s:s, s:s}, s:o, s:o}", "verdict", "kind",
			 sentence.kind, "text", sentence.text->str, "elapsed",
			 parts, "stuck", stuck_json(&sentence));
	discard(&sentence);
	return json;
}
