// SPDX-License-Identifier: GPL-2.0
/* Coverage from probes: merges what the recordings say of each block. */
#include "coverage/measure.h"
#include "source/source.h"

#define NO_BLOCK UINT8_MAX

static const char *release_of(const struct model *model,
			      const struct covered *covered)
{
	return model_recording(model, covered->recording)->release;
}

static bool refuse_builds(const struct model *model, const struct covered *a,
			  const struct covered *b, GError **error)
{
	return fail(
		error,
		"%s and %s cover different builds of %s, which do not merge; read them one at a time",
		model_recording(model, a->recording)->file,
		model_recording(model, b->recording)->file,
		model_object_name(model, a->function));
}

/* With no build ID, the release and the sizes are all that can differ. */
static bool check_unidentified(const struct model *model,
			       const struct covered *const *first,
			       GError **error)
{
	g_autoptr(GHashTable) by_name = string_table();
	const char *doubted = NULL;

	for_each_pointer(const struct covered, one, model->covered) {
		const struct covered *other;
		const struct model_function *function =
			model_function(model, one->function);
		char *key;

		if (*model_object(model, function->object)->build_id)
			continue;
		other = first[function->object];
		if (release_of(model, one) != release_of(model, other))
			return refuse_builds(model, other, one, error);
		if (other->recording != one->recording)
			doubted = model_object_name(model, one->function);

		key = g_strdup_printf("%u %u %s", function->object,
				      function->rank, function->raw_symbol);
		other = g_hash_table_lookup(by_name, key);
		g_hash_table_insert(by_name, key, (void *)one);
		if (other && other->function != one->function)
			return refuse_builds(model, other, one, error);
	}
	if (doubted)
		model_warn(
			model,
			"%s has no build ID, so the runs that were merged may be of different builds",
			doubted);
	return true;
}

static bool check_builds(const struct model *model, GError **error)
{
	g_autofree const struct covered **first =
		g_new0(const struct covered *, model->objects->len);
	g_autofree bool *used = g_new0(bool, model->objects->len);
	uint32_t builds[2];

	for_each_pointer(const struct covered, covered, model->covered) {
		uint32_t object =
			model_function(model, covered->function)->object;

		first[object] = first[object] ?: covered;
		used[object] = true;
	}
	if (coverage_find_builds(model, used, builds))
		return refuse_builds(model, first[builds[0]], first[builds[1]],
				     error);
	return check_unidentified(model, first, error);
}

/*
 * A damaged file may have lost every row of a function, so it casts doubt on all.
 */
static bool any_is_damaged(const struct model *model)
{
	for_each_recording(recording, model)
		if (recording->damaged)
			return true;
	return false;
}

/* An unfinished or damaged file may have lost the row that marks a block as run. */
static struct covered_block trusted_block(const struct model *model,
					  const struct covered *covered,
					  size_t index, bool damaged)
{
	const struct covered_block *all = (void *)covered->blocks->data;
	const struct model_recording *recording =
		model_recording(model, covered->recording);
	struct covered_block block = all[index];

	if (index + 1 < covered->blocks->len)
		block.end = MIN(block.end, all[index + 1].start);
	if (block.state == COVERAGE_NOT_RUN &&
	    (damaged || !recording->end_reason)) {
		block.state = COVERAGE_UNKNOWN;
		block.doubt = COVERED_DOUBT_FILE;
	}
	return block;
}

static void add_bounds(GArray *pieces, const GArray *blocks)
{
	for_each_item(const struct covered_block, block, blocks) {
		struct covered_block bounds[] = {
			{ block->start, .state = NO_BLOCK },
			{ block->end, .state = NO_BLOCK },
		};

		g_array_append_vals(pieces, bounds, G_N_ELEMENTS(bounds));
	}
}

static void raise_pieces(GArray *list, const GArray *blocks)
{
	struct covered_block *pieces = (void *)list->data;

	for_each_item(const struct covered_block, block, blocks) {
		for (size_t j = array_rank(list, block->start) - 1;
		     j < list->len && pieces[j].start < block->end; j++) {
			if (pieces[j].state != NO_BLOCK &&
			    pieces[j].state >= block->state)
				continue;
			pieces[j].state = block->state;
			pieces[j].doubt = block->doubt;
		}
	}
}

/* Two machines may divide a function differently, so cut wherever either does. */
static void merge_blocks(GArray *into, const GArray *more)
{
	g_autoptr(GArray) list = array_of(struct covered_block);
	struct covered_block *pieces;

	add_bounds(list, into);
	add_bounds(list, more);
	sort_by_key(list);
	raise_pieces(list, into);
	raise_pieces(list, more);

	pieces = (void *)list->data;
	g_array_set_size(into, 0);
	for (size_t i = 0; i + 1 < list->len; i++) {
		pieces[i].end = pieces[i + 1].start;
		if (pieces[i].state != NO_BLOCK &&
		    pieces[i].start < pieces[i].end)
			g_array_append_val(into, pieces[i]);
	}
}

static bool is_undecoded(const struct covered *covered)
{
	return covered->blocks->len == 1 &&
	       g_array_index(covered->blocks, struct covered_block, 0).doubt ==
		       PROF_DOUBT_UNDECODED;
}

/*
 * An undecoded function is one block that includes padding. Merging that would turn
 * the padding into code, so it only makes the other blocks unknown.
 */
static void doubt_blocks(GArray *blocks)
{
	for_each_item(struct covered_block, block, blocks) {
		if (block->state != COVERAGE_NOT_RUN)
			continue;
		block->state = COVERAGE_UNKNOWN;
		block->doubt = PROF_DOUBT_UNDECODED;
	}
}

static void add_covered(struct coverage *coverage,
			const struct covered *covered, bool damaged)
{
	g_autoptr(GArray) blocks = array_of(struct covered_block);
	struct coverage_part *part = coverage_get_part(
		coverage_get(coverage, covered->owner ?: covered->function),
		covered->function);

	if (is_undecoded(covered) && part->blocks->len) {
		doubt_blocks(part->blocks);
		return;
	}
	for (size_t i = 0; i < covered->blocks->len; i++) {
		struct covered_block block =
			trusted_block(coverage->model, covered, i, damaged);

		g_array_append_val(blocks, block);
	}
	merge_blocks(part->blocks, blocks);
	if (!part->instructions && covered->instructions->len)
		part->instructions = covered->instructions;
}

/* If no block has run, the function has the state of its entry block. */
static enum coverage_state state_of(const struct coverage_function *function)
{
	const struct coverage_part *part = coverage_part(function, 0);
	struct coverage_counts counts = {};

	coverage_count_blocks(function, &counts);
	if (counts.of[COVERAGE_RUN])
		return COVERAGE_RUN;
	return part->blocks->len ? coverage_block(part, 0)->state :
				   COVERAGE_UNKNOWN;
}

bool coverage_fill_blocks(struct coverage *coverage,
			  const struct coverage_request *request,
			  GError **error)
{
	const struct filter *filter = request->selection->filter;
	struct model *model = coverage->model;
	bool damaged = any_is_damaged(model);

	if (filter_narrows(filter) || filter->event || filter->wall)
		return fail(
			error,
			"a probed block does not know when or for whom it ran, so no filter applies; narrow the recording instead, or give --sampled");
	if (!model->covered->len)
		return fail(
			error, "%s",
			damaged ?
				"the file is damaged where it lists the blocks; record again" :
				"the recording ended before any block was probed");
	if (!check_builds(model, error))
		return false;

	for_each_recording(recording, model)
		if (!recording->covers)
			model_warn(
				model,
				"%s was recorded without --cover, and is not counted",
				recording->file);
	for_each_pointer(const struct covered, covered, model->covered)
		if (!is_undecoded(covered))
			add_covered(coverage, covered, damaged);
	for_each_pointer(const struct covered, covered, model->covered)
		if (is_undecoded(covered))
			add_covered(coverage, covered, damaged);
	for_each_pointer(struct coverage_function, function,
			 coverage->functions)
		function->state = state_of(function);
	source_include_kernel(model);
	return true;
}
