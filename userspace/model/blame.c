// SPDX-License-Identifier: GPL-2.0
#include "model/blame.h"

#include "format/pairs.h"
#include "model/source.h"
#include "model/system.h"

/* A stack is blamed on the innermost of its frames that rank highest. */
enum rank {
	RANK_UNSEEN,
	RANK_NOTHING, /* markers, and the scheduler that every wait ends in */
	RANK_KERNEL,
	RANK_SYSTEM,
	RANK_LINKED, /* in the user's binary, but from none of its sources */
	RANK_OWN,
};

struct verdict {
	enum rank rank;
	uint32_t line;
	uint32_t frame;
	uint32_t step; /* the one that has @line */
};

struct blamer {
	const struct activity *activity;
	const struct model *model;
	bool *system; /* by object */
	struct verdict *verdicts; /* by stack */
	GArray *path;
};

/* Sums by key, for one cause. */
struct sums {
	struct pairs places;
	struct pairs wakers;
	GHashTable *waker_threads;
};

struct blamer *blamer_create(const struct activity *activity)
{
	const struct model *model = activity->selection->model;
	struct blamer *blamer = g_new(struct blamer, 1);

	*blamer = (struct blamer){
		.activity = activity,
		.model = model,
		.system = system_objects(model),
		.verdicts = g_new0(struct verdict, model->stacks->len),
		.path = g_array_new(false, false, sizeof(uint32_t)),
	};
	return blamer;
}

void blamer_destroy(struct blamer *blamer)
{
	g_array_unref(blamer->path);
	g_free(blamer->verdicts);
	g_free(blamer->system);
	g_free(blamer);
}

static enum rank rank_system(const struct model *model, uint32_t number)
{
	const struct model_function *function = model_function(model, number);

	if (function->kind == MODEL_FUNCTION_MARKER)
		return RANK_NOTHING;
	if (!model_in_kernel(model, number))
		return RANK_SYSTEM;
	return strstr(function->raw_symbol, "schedule") ? RANK_NOTHING :
							  RANK_KERNEL;
}

static struct verdict judge_frame(const struct blamer *blamer, uint32_t number)
{
	const struct model *model = blamer->model;
	const struct prof_frame *frame = model_frame(model, number);
	struct verdict verdict = { .rank = RANK_OWN, .frame = number };
	const struct source_step *steps;
	size_t count;

	if (blamer->system[frame->object]) {
		verdict.rank = rank_system(model, frame->function);
		return verdict;
	}
	if (!source_has_lines(model, frame->object))
		return verdict;

	count = source_chain(model, number, &steps);
	for (; verdict.step < count; verdict.step++) {
		verdict.line = steps[verdict.step].line;
		if (verdict.line &&
		    !source_line(model, verdict.line).file->system)
			return verdict;
	}
	return (struct verdict){ .rank = RANK_LINKED, .frame = number };
}

/* From the leaf up, so that the callers of the user's line are not looked up. */
static struct verdict judge(struct blamer *blamer, uint32_t stack)
{
	const struct model *model = blamer->model;
	struct verdict *verdicts = blamer->verdicts;
	GArray *path = blamer->path;

	g_array_set_size(path, 0);
	for (uint32_t at = stack; at && !verdicts[at].rank;
	     at = model_stack(model, at)->parent) {
		verdicts[at] =
			judge_frame(blamer, model_stack(model, at)->frame);
		if (verdicts[at].rank == RANK_OWN)
			break;
		g_array_append_val(path, at);
	}
	for (size_t i = path->len; i--;) {
		uint32_t at = g_array_index(path, uint32_t, i);
		struct verdict outer = verdicts[model_stack(model, at)->parent];

		if (outer.rank > verdicts[at].rank)
			verdicts[at] = outer;
	}
	return verdicts[stack];
}

static struct blame_place describe(const struct model *model,
				   struct verdict verdict)
{
	uint32_t function = model_frame(model, verdict.frame)->function;
	struct blame_place place = {
		.line = verdict.line,
		.function = model_plain_name(model, function),
		.object = model_object_name(model, function)
	};
	const struct source_step *steps;

	if (!verdict.line)
		return place;
	if (verdict.step + 1 < source_chain(model, verdict.frame, &steps))
		place.function = source_step_name(model, &steps[verdict.step]);
	else
		place.function = source_frame_name(model, verdict.frame);
	return place;
}

static void add_place(struct blamer *blamer, GArray *places, struct sums *sums,
		      const struct pick *pick)
{
	struct verdict verdict = judge(blamer, pick->sample->stack);
	uint32_t function = model_frame(blamer->model, verdict.frame)->function;
	uint32_t number = pairs_intern(
		&sums->places, verdict.line,
		verdict.line ? 0 : model_common(blamer->model, function));

	if (number > places->len) {
		struct blame_place place = describe(blamer->model, verdict);

		g_array_append_val(places, place);
	}
	g_array_index(places, struct blame_place, number - 1).weight +=
		pick->weight;
}

enum blame_waker_kind blame_waker_kind(const struct model_sample *wait)
{
	if (wait->flags & PROF_SAMPLE_WOKEN_BY_IRQ)
		return BLAME_INTERRUPT;
	return wait->waker ? BLAME_THREAD : BLAME_NOBODY;
}

const char *blame_waker_word(enum blame_waker_kind kind)
{
	static const char *const words[] = {
		[BLAME_THREAD] = "thread",
		[BLAME_INTERRUPT] = "interrupt",
		[BLAME_NOBODY] = "nobody",
	};

	return words[kind];
}

static void add_waker(const struct blamer *blamer, GArray *wakers,
		      struct sums *sums, const struct pick *pick)
{
	struct blame_waker fresh = { .kind = blame_waker_kind(pick->sample) },
			   *waker;
	struct pair key = { 0, fresh.kind };
	uint32_t number;

	if (fresh.kind == BLAME_THREAD) {
		fresh.thread =
			&blamer->activity->by_row[pick->sample->waker]->id;
		key = (struct pair){ g_quark_from_string(fresh.thread->name),
				     g_quark_from_string(
					     fresh.thread->process) };
	}
	number = pairs_intern(&sums->wakers, key.first, key.second);
	if (number > wakers->len) {
		fresh.tids = g_array_new(false, false, sizeof(uint32_t));
		g_array_append_val(wakers, fresh);
	}
	waker = &g_array_index(wakers, struct blame_waker, number - 1);
	waker->weight += pick->weight;
	if (fresh.thread &&
	    g_hash_table_add(sums->waker_threads, (void *)fresh.thread))
		g_array_append_val(waker->tids, fresh.thread->tid);
}

static int heavier_place(const void *a, const void *b)
{
	return heavier_first(((const struct blame_place *)a)->weight,
			     ((const struct blame_place *)b)->weight);
}

static int heavier_waker(const void *a, const void *b)
{
	return heavier_first(((const struct blame_waker *)a)->weight,
			     ((const struct blame_waker *)b)->weight);
}

static void clear_waker(void *waker)
{
	g_array_unref(((struct blame_waker *)waker)->tids);
}

static void blame_cause(struct blame *blame, struct blamer *blamer,
			const GPtrArray *threads, unsigned int cause)
{
	g_autoptr(GHashTable) waker_threads = g_hash_table_new(NULL, NULL);
	struct sums sums = { .waker_threads = waker_threads };

	pairs_init(&sums.places);
	pairs_init(&sums.wakers);
	for (size_t i = 0; i < threads->len; i++) {
		const struct activity_thread *thread = threads->pdata[i];

		for (size_t j = 0;
		     thread->time.by_cause[cause] && j < thread->picks->len;
		     j++) {
			const struct pick *pick = thread->picks->pdata[j];

			if (activity_cause_of(pick->sample) != cause)
				continue;
			add_place(blamer, blame->places[cause], &sums, pick);
			if (pick->sample->state == PROF_STATE_BLOCKED)
				add_waker(blamer, blame->wakers[cause], &sums,
					  pick);
		}
	}
	pairs_deinit(&sums.wakers);
	pairs_deinit(&sums.places);
}

void blame_init(struct blame *blame, struct blamer *blamer,
		const GPtrArray *threads)
{
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++) {
		blame->places[cause] =
			g_array_new(false, false, sizeof(struct blame_place));
		blame->wakers[cause] =
			g_array_new(false, false, sizeof(struct blame_waker));
		g_array_set_clear_func(blame->wakers[cause], clear_waker);
		blame_cause(blame, blamer, threads, cause);
		g_array_sort(blame->places[cause], heavier_place);
		g_array_sort(blame->wakers[cause], heavier_waker);
	}
}

void blame_deinit(struct blame *blame)
{
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++) {
		g_array_unref(blame->places[cause]);
		g_array_unref(blame->wakers[cause]);
	}
}
