// SPDX-License-Identifier: GPL-2.0
/* Coverage from samples: what is on a stack has run, and the rest is unknown. */
#include <math.h>

#include "coverage/measure.h"
#include "source/source.h"

#define COLD ".cold"

/* By function: the addresses, as uint64_t, that are on the selected stacks. */
static GHashTable *find_seen(const struct selection *selection)
{
	GHashTable *seen = g_hash_table_new_full(NULL, NULL, NULL,
						 (GDestroyNotify)g_array_unref);
	g_autofree bool *selected = selection_frames(selection);
	const struct model *model = selection->model;

	for (uint32_t i = 1; i < model->frames->len; i++) {
		const struct prof_frame *frame = model_frame(model, i);
		void *key = GUINT_TO_POINTER(frame->function);
		uint64_t address = source_address(frame);
		GArray *addresses = g_hash_table_lookup(seen, key);

		if (!selected[i] || frame->flags & PROF_FRAME_SIGNAL ||
		    model_function(model, frame->function)->kind >
			    MODEL_FUNCTION_UNNAMED)
			continue;
		if (!addresses) {
			addresses = array_of(address);
			g_hash_table_insert(seen, key, addresses);
		}
		g_array_append_val(addresses, address);
	}
	return seen;
}

static void add_block(struct coverage_part *part, uint64_t start, uint64_t end,
		      enum coverage_state state)
{
	struct covered_block block = { start, end, .state = state };

	if (start < end)
		g_array_append_val(part->blocks, block);
}

/* @seen is NULL if nothing in it was. */
static void add_part(struct coverage *coverage, uint32_t owner, uint32_t number,
		     GArray *seen)
{
	const struct model_function *function =
		model_function(coverage->model, number);
	struct coverage_function *whole = coverage_get(coverage, owner);
	struct coverage_part *part = coverage_get_part(whole, number);
	uint64_t end = function->start + function->size, at = function->start;

	whole->state =
		MAX(whole->state, seen ? COVERAGE_RUN : COVERAGE_UNKNOWN);
	if (seen)
		sort_by_key(seen);
	for (size_t i = 0; seen && i < seen->len; i++) {
		uint64_t address = g_array_index(seen, uint64_t, i);

		if (address < at)
			continue;
		add_block(part, at, MIN(address, end), COVERAGE_UNKNOWN);
		at = address + 1;
		add_block(part, address, at, COVERAGE_RUN);
	}
	add_block(part, at, end, COVERAGE_UNKNOWN);
}

/* The caller frees it. */
static char *name_key(const struct model_function *function, size_t length)
{
	return g_strdup_printf("%u %.*s", function->object, (int)length,
			       function->raw_symbol);
}

/* Each of @numbers by name_key(); 0 for a name that several have. */
static GHashTable *index_names(const struct model *model, const GArray *numbers)
{
	GHashTable *names = string_table();

	for (size_t i = 0; i < numbers->len; i++) {
		uint32_t number = g_array_index(numbers, uint32_t, i);
		const struct model_function *function =
			model_function(model, number);
		char *key = name_key(function, strlen(function->raw_symbol));

		if (g_hash_table_contains(names, key))
			number = 0;
		g_hash_table_insert(names, key, GUINT_TO_POINTER(number));
	}
	return names;
}

static void add_all(struct coverage *coverage, const GArray *numbers,
		    GHashTable *seen)
{
	g_autoptr(GHashTable) names = index_names(coverage->model, numbers);

	for_each_item(const uint32_t, number, numbers) {
		const struct model_function *function =
			model_function(coverage->model, *number);
		const char *cold = strstr(function->raw_symbol, COLD);
		g_autofree char *key =
			cold ? name_key(function, cold - function->raw_symbol) :
			       NULL;
		void *owner = key ? g_hash_table_lookup(names, key) : NULL;

		add_part(coverage, GPOINTER_TO_UINT(owner) ?: *number, *number,
			 g_hash_table_lookup(seen, GUINT_TO_POINTER(*number)));
	}
}

/* Start-up code and stubs have no lines, and are not the user's to test. */
static void list_unseen(struct coverage *coverage, uint32_t object,
			GHashTable *seen, GArray *numbers)
{
	const struct model *model = coverage->model;
	g_autoptr(GArray) all = coverage_list_file(coverage, object);

	for (size_t i = 0; all && i < all->len; i++) {
		uint32_t number = g_array_index(all, uint32_t, i);

		if (!g_hash_table_contains(seen, GUINT_TO_POINTER(number)) &&
		    source_entry(model, number))
			g_array_append_val(numbers, number);
	}
}

/*
 * The least weight that code needs to be sampled with the stated confidence. In the
 * worst case it runs in short bursts, and its samples are a Poisson process whose
 * rate is reduced by those that were lost.
 */
static uint64_t least_detectable(const struct selection *selection)
{
	const struct prof_tally *tally = &selection->tally;
	uint64_t ticks = selection->count - selection->waits;
	double period = selection->event->period, kept = 1;

	if (ticks)
		period = (double)(selection->weight - selection->wait_weight) /
			 ticks;
	if (tally->lost < tally->taken)
		kept -= (double)tally->lost / tally->taken;
	return MIN(ceil(-log(1 - COVERAGE_CONFIDENCE_PERCENT / 100.0) * period /
			kept),
		   0x1p62);
}

static void note_builds(struct coverage *coverage, const bool *used)
{
	uint32_t builds[2];

	if (!coverage_find_builds(coverage->model, used, builds))
		return;
	coverage->mixed = model_object(coverage->model, builds[0])->name;
	model_warn(
		coverage->model,
		"several builds of %s were sampled, and each is listed apart",
		coverage->mixed);
}

static bool any_own(const struct model *model, GHashTable *seen,
		    const bool *system)
{
	for (uint32_t i = 1; i < model->functions->len; i++)
		if (!system[model_function(model, i)->object] &&
		    g_hash_table_contains(seen, GUINT_TO_POINTER(i)))
			return true;
	return false;
}

bool coverage_fill_samples(struct coverage *coverage,
			   const struct coverage_request *request,
			   GError **error)
{
	g_autoptr(GArray) numbers = array_of(uint32_t);
	g_autoptr(GHashTable) seen = find_seen(request->selection);
	struct model *model = coverage->model;
	g_autofree bool *used = g_new0(bool, model->objects->len);
	g_autofree bool *system = system_objects(model);
	bool all = request->system || !any_own(model, seen, system);

	if (!request->selection->count)
		return fail(error, "without samples, nothing was seen to run");
	for (uint32_t i = 1; i < model->functions->len; i++) {
		uint32_t object = model_function(model, i)->object;

		if (!g_hash_table_contains(seen, GUINT_TO_POINTER(i)))
			continue;
		used[object] = all || !system[object];
		if (used[object])
			g_array_append_val(numbers, i);
		else
			coverage->left_out++;
	}
	if (all)
		source_include_kernel(model);
	for (uint32_t i = 1; i < model->objects->len; i++) {
		if (!used[i])
			continue;
		if (!system[i] && source_has_lines(model, i))
			list_unseen(coverage, i, seen, numbers);
		else
			coverage->partial = true;
	}
	add_all(coverage, numbers, seen);
	note_builds(coverage, used);
	coverage->detectable = least_detectable(request->selection);
	return true;
}
