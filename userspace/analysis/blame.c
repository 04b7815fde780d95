// SPDX-License-Identifier: GPL-2.0
#include "analysis/blame.h"

#include "format/pairs.h"
#include "source/source.h"

/* A stack is blamed on the innermost of its frames that rank highest. */
enum rank {
	RANK_UNSEEN,
	RANK_NOTHING, /* markers, and the scheduler that every wait ends in */
	RANK_KERNEL,
	RANK_LIBC,
	RANK_SYSTEM,
	RANK_LINKED, /* from none of the user's sources, but in their binary, or a script */
	RANK_OWN,
};

struct attribution {
	enum rank rank;
	uint32_t line;
	uint32_t frame;
	uint32_t step; /* the one that has @line */
};

/* What a stack with no line has besides its function. */
struct context {
	bool known;
	uint32_t callee;
	uint32_t caller;
	GQuark system_call;
};

struct blamer {
	const struct activity *activity;
	const struct model *model;
	bool *system; /* by object */
	struct attribution *attributions; /* by stack */
	struct context *contexts; /* likewise */
	GArray *path;
};

/* Numbers the places and wakers of one cause. */
struct sums {
	bool coarse;
	struct pairs contexts;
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
		.attributions = g_new0(struct attribution, model->stacks->len),
		.contexts = g_new0(struct context, model->stacks->len),
		.path = array_of(uint32_t),
	};
	return blamer;
}

void blamer_destroy(struct blamer *blamer)
{
	g_array_unref(blamer->path);
	g_free(blamer->attributions);
	g_free(blamer->contexts);
	g_free(blamer->system);
	g_free(blamer);
}

static enum rank rank_system(const struct model *model, uint32_t number)
{
	const struct model_function *function = model_function(model, number);

	if (function->kind == MODEL_FUNCTION_MARKER)
		return strcmp(model_plain_name(model, number), MODEL_NO_STACK) ?
			       RANK_NOTHING :
			       RANK_KERNEL;
	if (g_str_has_prefix(model_object_name(model, number), "libc.so"))
		return RANK_LIBC;
	if (!model_in_kernel(model, number))
		return RANK_SYSTEM;
	return strstr(function->raw_symbol, "schedule") ? RANK_NOTHING :
							  RANK_KERNEL;
}

static struct attribution attribute_frame(const struct blamer *blamer,
					  uint32_t number)
{
	const struct model *model = blamer->model;
	const struct prof_frame *frame = model_frame(model, number);
	struct attribution attribution = { .rank = RANK_OWN, .frame = number };
	const struct source_step *steps;
	size_t count;

	if (blamer->system[frame->object] &&
	    model_is_script(model, frame->function))
		return (struct attribution){ RANK_LINKED,
					     source_line_of(model, number),
					     number, 0 };
	if (blamer->system[frame->object]) {
		attribution.rank = rank_system(model, frame->function);
		return attribution;
	}
	if (!source_has_lines(model, frame->object))
		return attribution;

	count = source_chain(model, number, &steps);
	for (; attribution.step < count; attribution.step++) {
		attribution.line = steps[attribution.step].line;
		if (attribution.line &&
		    !source_line(model, attribution.line).file->system)
			return attribution;
	}
	return (struct attribution){ .rank = RANK_LINKED, .frame = number };
}

/* Ranks a new stack's own frame. The callers of the user's code need no look-up. */
static bool is_settled(struct blamer *blamer, uint32_t stack)
{
	struct attribution *attribution = &blamer->attributions[stack];

	if (attribution->rank)
		return true;
	*attribution = attribute_frame(
		blamer, model_stack(blamer->model, stack)->frame);
	return attribution->rank == RANK_OWN;
}

static struct attribution attribute_stack(struct blamer *blamer, uint32_t stack)
{
	const struct model *model = blamer->model;
	struct attribution *attributions = blamer->attributions;

	for_each_new_stack(at, model->stacks, stack, blamer->path,
			   is_settled(blamer, at)) {
		struct attribution outer =
			attributions[model_stack(model, at)->parent];

		if (outer.rank > attributions[at].rank)
			attributions[at] = outer;
	}
	return attributions[stack];
}

static struct blame_place describe(const struct model *model,
				   struct attribution attribution)
{
	uint32_t function = model_frame(model, attribution.frame)->function;
	struct blame_place place = {
		.line = attribution.line,
		.frame = attribution.frame,
		.function = model_plain_name(model, function),
		.object = model_object_name(model, function),
		.unnamed = !attribution.line &&
			   model_is_unnamed(model, function),
	};
	const struct source_step *steps;

	if (!attribution.line)
		return place;
	if (attribution.step + 1 <
	    source_chain(model, attribution.frame, &steps))
		place.function = source_symbol_name(
			model, steps[attribution.step].raw_symbol);
	else
		place.function = source_frame_name(model, attribution.frame);
	return place;
}

static bool is_named(const struct model *model, uint32_t function)
{
	return model_function(model, function)->kind == MODEL_FUNCTION_NAMED;
}

/* Finds the named neighbours of @frame, which is in @stack. */
static void find_neighbours(const struct model *model, uint32_t stack,
			    uint32_t frame, struct context *context)
{
	uint32_t object = model_frame(model, frame)->object;

	for (; stack && model_stack(model, stack)->frame != frame;
	     stack = model_stack(model, stack)->parent)
		if (is_named(model, model_leaf(model, stack)))
			context->callee = model_leaf(model, stack);
	for (; stack && !context->callee && !context->caller;
	     stack = model_stack(model, stack)->parent) {
		uint32_t function = model_leaf(model, stack);

		if (model_function(model, function)->object != object)
			break;
		if (is_named(model, function))
			context->caller = function;
	}
}

static struct context context_of(struct blamer *blamer,
				 const struct model_sample *sample,
				 struct attribution attribution)
{
	struct context *context = &blamer->contexts[sample->stack];
	const struct model *model = blamer->model;
	const struct prof_frame *frame = model_frame(model, attribution.frame);

	if (context->known || attribution.line)
		return *context;
	context->known = true;
	if (model_is_unnamed(model, frame->function) &&
	    model_object(model, frame->object)->kind == PROF_OBJECT_FILE)
		find_neighbours(model, wait_user_stack(model, sample->stack),
				attribution.frame, context);
	if (sample->state == PROF_STATE_BLOCKED)
		context->system_call = g_quark_from_string(
			wait_system_call(model, sample->stack));
	return *context;
}

static struct blame_place describe_in(const struct model *model,
				      struct attribution attribution,
				      struct context context)
{
	struct blame_place place = describe(model, attribution);

	if (context.callee)
		place.callee = model_local_name(model, context.callee);
	if (context.caller)
		place.caller = model_local_name(model, context.caller);
	place.system_call = g_quark_to_string(context.system_call);
	return place;
}

struct blame_place blame_sample(struct blamer *blamer,
				const struct model_sample *sample)
{
	struct attribution attribution = attribute_stack(blamer, sample->stack);

	return describe_in(blamer->model, attribution,
			   context_of(blamer, sample, attribution));
}

static uint32_t key_of_function(const struct model *model, struct sums *sums,
				uint32_t frame, struct context context)
{
	uint32_t neighbour = context.callee ?: context.caller;

	return pairs_intern(
		&sums->contexts,
		model_common(model, model_frame(model, frame)->function),
		pairs_intern(&sums->contexts, model_common(model, neighbour),
			     context.system_call));
}

static void add_place(struct blamer *blamer, GArray *places, struct sums *sums,
		      const struct pick *pick)
{
	struct attribution attribution =
		attribute_stack(blamer, pick->sample->stack);
	struct context context =
		sums->coarse ? (struct context){} :
			       context_of(blamer, pick->sample, attribution);
	uint32_t number = pairs_intern(
		&sums->places, attribution.line,
		attribution.line ? 0 :
				   key_of_function(blamer->model, sums,
						   attribution.frame, context));

	if (number > places->len) {
		struct blame_place place =
			describe_in(blamer->model, attribution, context);

		g_array_append_val(places, place);
	}
	g_array_index(places, struct blame_place, number - 1).weight +=
		pick->weight;
}

static void add_waker(const struct blamer *blamer, GArray *wakers,
		      struct sums *sums, const struct pick *pick)
{
	struct blame_waker fresh = { .kind = model_waker_of(pick->sample) },
			   *waker;
	bool timed_out = wait_timed_out(pick->sample);
	struct pair key = { 0, fresh.kind * 2 + (timed_out && !sums->coarse) };
	uint32_t number;

	if (fresh.kind == MODEL_WAKER_THREAD) {
		fresh.thread = &activity_thread(blamer->activity,
						pick->sample->attr->waker)
					->id;
		key = (struct pair){ g_quark_from_string(fresh.thread->name),
				     g_quark_from_string(
					     fresh.thread->process) };
	}
	number = pairs_intern(&sums->wakers, key.first, key.second);
	if (number > wakers->len) {
		fresh.tids = array_of(uint32_t);
		g_array_append_val(wakers, fresh);
	}
	waker = &g_array_index(wakers, struct blame_waker, number - 1);
	waker->weight += pick->weight;
	waker->timeouts += timed_out ? pick->weight : 0;
	if (fresh.thread &&
	    g_hash_table_add(sums->waker_threads, (void *)fresh.thread))
		g_array_append_val(waker->tids, fresh.thread->tid);
}

static void clear_waker(void *waker)
{
	g_array_unref(((struct blame_waker *)waker)->tids);
}

static void add_pick(struct blame *blame, struct blamer *blamer,
		     struct sums sums[ACTIVITY_CAUSES], const struct pick *pick)
{
	unsigned int cause = activity_cause_of(pick->sample);

	if (sums->coarse)
		cause = activity_coarse(cause);
	add_place(blamer, blame->places[cause], &sums[cause], pick);
	if (pick->sample->state == PROF_STATE_BLOCKED)
		add_waker(blamer, blame->wakers[cause], &sums[cause], pick);
}

static void fill(struct blame *blame, struct blamer *blamer,
		 const GPtrArray *threads, bool coarse)
{
	struct sums sums[ACTIVITY_CAUSES];

	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++) {
		blame->places[cause] = array_of(struct blame_place);
		blame->wakers[cause] = array_of(struct blame_waker);
		g_array_set_clear_func(blame->wakers[cause], clear_waker);
		sums[cause].coarse = coarse;
		sums[cause].waker_threads = g_hash_table_new(NULL, NULL);
		pairs_init(&sums[cause].contexts);
		pairs_init(&sums[cause].places);
		pairs_init(&sums[cause].wakers);
	}
	for_each_pointer(const struct activity_thread, thread, threads)
		for_each_pointer(const struct pick, pick, thread->picks)
			add_pick(blame, blamer, sums, pick);
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++) {
		sort_heaviest(blame->places[cause], struct blame_place, weight);
		sort_heaviest(blame->wakers[cause], struct blame_waker, weight);
		pairs_deinit(&sums[cause].wakers);
		pairs_deinit(&sums[cause].places);
		pairs_deinit(&sums[cause].contexts);
		g_hash_table_unref(sums[cause].waker_threads);
	}
}

void blame_init(struct blame *blame, struct blamer *blamer,
		const GPtrArray *threads)
{
	fill(blame, blamer, threads, false);
}

void blame_init_coarse(struct blame *blame, struct blamer *blamer,
		       const GPtrArray *threads)
{
	fill(blame, blamer, threads, true);
}

void blame_deinit(struct blame *blame)
{
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++) {
		g_array_unref(blame->places[cause]);
		g_array_unref(blame->wakers[cause]);
	}
}
