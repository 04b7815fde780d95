// SPDX-License-Identifier: GPL-2.0
#include "analysis/hotspots.h"

#include "analysis/votes.h"
#include "model/waits.h"
#include "query/shares.h"
#include "source/source.h"

/* A lighter function is not looked up in the source. */
#define LOOKED_UP_PERCENT 1

struct finder {
	const struct model *model;
	const uint64_t *weights; /* by stack */
	uint32_t *owners; /* by stack: the innermost of the user's own on it, or 0 */
	bool *heavy; /* by function: it is looked up */

	GArray *sums; /* struct hotspot, one for each function */
	GHashTable *numbers; /* of those, from 1, by function */
	uint32_t *by_frame; /* the number that all stacks owed to a frame have, or 0 */
};

/* Standard libraries and start-up code, which compilers put into the program itself. */
static bool is_runtime(const char *name)
{
	static const char *const prefixes[] = {
		"std::",       "__gnu_cxx::", "core::",	 "alloc::",
		"hashbrown::", "runtime.",    "__libc_", "__rust_",
	};

	name += *name == '<';
	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(name, prefixes[i]))
			return true;
	return !strcmp(name, "_start") || g_str_has_suffix(name, "@plt");
}

bool *own_functions(const struct model *model)
{
	g_autofree bool *system = system_objects(model);
	bool *own = g_new0(bool, model->functions->len);

	for (uint32_t i = 1; i < model->functions->len; i++)
		own[i] = !system[model_function(model, i)->object] &&
			 !is_runtime(model_base_name(model, i));
	return own;
}

static bool is_named(const struct model *model, uint32_t function)
{
	return model_function(model, function)->kind == MODEL_FUNCTION_NAMED;
}

static uint32_t *find_owners(const struct model *model)
{
	uint32_t *owners = g_new0(uint32_t, model->stacks->len);
	g_autofree bool *own_frames = g_new0(bool, model->frames->len);
	g_autofree bool *own = own_functions(model);

	for (uint32_t i = 1; i < model->frames->len; i++)
		own_frames[i] = own[model_frame(model, i)->function];
	for (uint32_t i = 1; i < model->stacks->len; i++) {
		const struct model_stack *stack = model_stack(model, i);

		owners[i] = own_frames[stack->frame] ? i :
						       owners[stack->parent];
	}
	return owners;
}

/* The first named function below @owner on @stack, or 0. */
static uint32_t callee_of(const struct model *model, uint32_t owner,
			  uint32_t stack)
{
	uint32_t callee = 0;

	for (; stack != owner; stack = model_stack(model, stack)->parent)
		if (is_named(model, model_leaf(model, stack)))
			callee = model_leaf(model, stack);
	return callee;
}

static size_t steps_of(const struct model *model, uint32_t frame,
		       const struct source_step **steps)
{
	if (!source_peek_lines(model, model_frame(model, frame)->object))
		return 0;
	return source_chain(model, frame, steps);
}

static struct hotspot spot_at(const struct model *model, uint32_t stack)
{
	uint32_t function = model_leaf(model, stack);
	struct hotspot spot = { .function = model_plain_name(model, function),
				.named = is_named(model, function) };

	if (model_is_inlined(model, function)) {
		spot.named = true;
		spot.host = model_plain_name(
			model,
			model_leaf(model, shares_real_stack(model, stack)));
	}
	return spot;
}

/* Narrows @spot to the user's innermost line at @stack. False if all there are a header's. */
static bool find_line(const struct model *model, uint32_t stack,
		      struct hotspot *spot)
{
	const struct source_step *steps;
	size_t count =
		steps_of(model, model_stack(model, stack)->frame, &steps);
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		any |= !!steps[i].line;
		if (!steps[i].line ||
		    source_line(model, steps[i].line).file->system)
			continue;
		spot->line = steps[i].line;
		if (source_inlined_from(steps, count, i)) {
			spot->host = spot->function;
			spot->function =
				source_symbol_name(model, steps[i].raw_symbol);
			spot->named = true;
		}
		return true;
	}
	return !any;
}

/* What @stack is owed to, before the source is read. */
static uint32_t debtor_of(const struct finder *finder, uint32_t stack)
{
	return finder->owners[stack]			     ?:
		       wait_user_stack(finder->model, stack) ?:
							       stack;
}

/*
 * Where all the lines of the debtor are a header's, the debt passes to the next owner.
 * Sets @debtor to the last, and @passed to the one before that, or to 0.
 */
static struct hotspot settle(const struct finder *finder, uint32_t *debtor,
			     uint32_t *passed)
{
	const struct model *model = finder->model;
	struct hotspot spot = spot_at(model, *debtor);
	bool look_up = finder->owners[*debtor] &&
		       finder->heavy[model_leaf(model, *debtor)];

	*passed = 0;
	while (look_up && !find_line(model, *debtor, &spot)) {
		uint32_t outer =
			finder->owners[model_stack(model, *debtor)->parent];

		if (!outer)
			break;
		*passed = *debtor;
		*debtor = outer;
		spot = spot_at(model, outer);
	}
	return spot;
}

static struct hotspot describe(const struct finder *finder, uint32_t stack)
{
	const struct model *model = finder->model;
	uint32_t debtor = debtor_of(finder, stack), passed, callee = 0;
	struct hotspot spot = settle(finder, &debtor, &passed);

	if (passed)
		callee =
			callee_of(model, debtor, model_stack(model, passed)->parent) ?:
				model_leaf(model, passed);
	else if (finder->owners[stack])
		callee = callee_of(model, debtor, stack);
	/* Every system call enters the kernel at the same function. */
	if (callee && model_in_kernel(model, callee) &&
	    wait_system_call(model, stack))
		callee = 0;
	spot.callee = callee ? model_local_name(model, callee) : NULL;
	spot.weight = finder->weights[stack];
	return spot;
}

static bool *find_heavy(const struct finder *finder)
{
	const struct model *model = finder->model;
	g_autofree uint64_t *sums = g_new0(uint64_t, model->functions->len);
	bool *heavy = g_new0(bool, model->functions->len);
	uint64_t total = 0;

	for (uint32_t i = 1; i < model->stacks->len; i++) {
		if (finder->weights[i] && finder->owners[i])
			sums[model_leaf(model, finder->owners[i])] +=
				finder->weights[i];
		total += finder->weights[i];
	}
	for (uint32_t i = 1; i < model->functions->len; i++)
		heavy[i] = percent_of(sums[i], total) >= LOOKED_UP_PERCENT;
	return heavy;
}

/* Gives @sum the callee and the host that have most of it, and the line that goes with them. */
static void choose_details(struct hotspot *sum, const GArray *spots)
{
	auto_votes callees = {}, hosts = {}, lines = {};

	for_each_item(const struct hotspot, spot, spots) {
		votes_add(&callees, spot->callee, spot->weight);
		votes_add(&hosts, spot->host, spot->weight);
	}
	sum->callee = callees.most > sum->weight / 2 ? callees.winner : NULL;
	sum->host = hosts.winner;
	for_each_item(const struct hotspot, spot, spots)
		if (spot->line && (!sum->callee || spot->callee == sum->callee))
			votes_add(&lines, GUINT_TO_POINTER(spot->line),
				  spot->weight);
	sum->line = GPOINTER_TO_UINT(lines.winner);
}

/* Returns the number, from 1, of the sum that @spot went to. */
static uint32_t add_spot(GArray *sums, GHashTable *numbers, const void *key,
			 const struct hotspot *spot)
{
	uint32_t number = number_of(numbers, key);

	if (!number)
		return intern_number(numbers, key,
				     g_array_append_vals(sums, spot, 1)->len);
	g_array_index(sums, struct hotspot, number - 1).weight += spot->weight;
	return number;
}

static bool may_pass(const struct finder *finder, uint32_t owner)
{
	return finder->heavy[model_leaf(finder->model, owner)] &&
	       !find_line(finder->model, owner, &(struct hotspot){});
}

/* The number of the sum that @stack counts in. */
static uint32_t sum_of(const struct finder *finder, uint32_t stack)
{
	const struct model *model = finder->model;
	uint32_t owner = finder->owners[stack], debtor, passed, number;
	uint32_t *known =
		&finder->by_frame[model_stack(model, owner ?: stack)->frame];
	struct hotspot spot;

	if (*known)
		return *known;
	debtor = debtor_of(finder, stack);
	spot = settle(finder, &debtor, &passed);
	number = add_spot(finder->sums, finder->numbers, spot.function, &spot);
	/* Otherwise the callers had a say. */
	if (owner ? !may_pass(finder, owner) :
		    wait_user_stack(model, stack) == stack)
		*known = number;
	return number;
}

static void add_details(const struct finder *finder, struct hotspot *sum)
{
	uint32_t number = number_of(finder->numbers, sum->function);
	g_autoptr(GArray) spots = array_of(struct hotspot);

	for (uint32_t i = 1; i < finder->model->stacks->len; i++) {
		struct hotspot spot;

		if (!finder->weights[i] || sum_of(finder, i) != number)
			continue;
		spot = describe(finder, i);
		g_array_append_val(spots, spot);
	}
	choose_details(sum, spots);
}

GArray *hotspots_find(const struct model *model, const uint64_t *weights,
		      size_t most)
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	g_autofree uint32_t *by_frame = g_new0(uint32_t, model->frames->len);
	g_autofree uint32_t *owners = find_owners(model);
	g_autoptr(GArray) sums = array_of(struct hotspot);
	struct finder finder = { model, weights, owners,  NULL,
				 sums,	numbers, by_frame };
	GArray *top;

	finder.heavy = find_heavy(&finder);
	for (uint32_t i = 1; i < model->stacks->len; i++) {
		uint32_t number = weights[i] ? sum_of(&finder, i) : 0;

		if (number)
			g_array_index(sums, struct hotspot, number - 1).weight +=
				weights[i];
	}
	top = g_array_append_vals(array_of(struct hotspot), sums->data,
				  sums->len);
	sort_heaviest(top, struct hotspot, weight);
	g_array_set_size(top, MIN(top->len, most));
	for_each_item(struct hotspot, sum, top)
		add_details(&finder, sum);
	g_free(finder.heavy);
	return top;
}

GArray *hotspots_within(const struct selection *selection, uint32_t function,
			uint64_t *inlined)
{
	const struct model *model = selection->model;
	g_autofree uint64_t *weights = g_new0(uint64_t, model->stacks->len);
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	GArray *sums = array_of(struct hotspot);

	*inlined = 0;
	for_each_pick(pick, selection)
		weights[pick->sample->stack] += pick->weight;
	for (uint32_t i = 1; i < model->stacks->len; i++) {
		const struct source_step *steps;
		struct hotspot spot;
		size_t count;

		if (!weights[i] ||
		    model_common(model, model_leaf(model, i)) != function)
			continue;
		count = steps_of(model, model_stack(model, i)->frame, &steps);
		if (count && source_inlined_from(steps, count, 0))
			*inlined += weights[i];
		spot = spot_at(model, i);
		spot.weight = weights[i];
		if (find_line(model, i, &spot) && spot.line)
			add_spot(sums, numbers, GUINT_TO_POINTER(spot.line),
				 &spot);
	}
	sort_heaviest(sums, struct hotspot, weight);
	return sums;
}
