// SPDX-License-Identifier: GPL-2.0
/* Coverage from probes: merges what the recordings say of each block. */
#include "elf/sort.h"
#include "model/coverage_fill.h"
#include "model/source.h"

#define NO_BLOCK UINT8_MAX

static const struct covered *covered_at(const struct model *model, size_t index)
{
	return model->covered->pdata[index];
}

static uint32_t object_of(const struct model *model,
			  const struct covered *covered)
{
	return model_function(model, covered->function)->object;
}

static const char *release_of(const struct model *model,
			      const struct covered *covered)
{
	return model_described(model_recording(model, covered->recording),
			       "kernel");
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
	g_autoptr(GHashTable) by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const char *doubted = NULL;

	for (size_t i = 0; i < model->covered->len; i++) {
		const struct covered *one = covered_at(model, i), *other;
		const struct model_function *function =
			model_function(model, one->function);
		char *key;

		if (*model_object(model, function->object)->build_id)
			continue;
		other = first[function->object];
		if (g_strcmp0(release_of(model, one), release_of(model, other)))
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

	for (size_t i = model->covered->len; i--;) {
		uint32_t object = object_of(model, covered_at(model, i));

		first[object] = covered_at(model, i);
		used[object] = true;
	}
	if (coverage_find_builds(model, used, builds))
		return refuse_builds(model, first[builds[0]], first[builds[1]],
				     error);
	return check_unidentified(model, first, error);
}

/* What such a file has lost may be all that it said of a function. */
static bool any_is_damaged(const struct model *model)
{
	for (uint32_t i = 0; i < model->recordings->len; i++)
		if (model_recording(model, i)->damaged)
			return true;
	return false;
}

/* A file that lacks its end, or any part, may lack the news that a block ran. */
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
	for (size_t i = 0; i < blocks->len; i++) {
		const struct covered_block *block =
			&g_array_index(blocks, struct covered_block, i);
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

	for (size_t i = 0; i < blocks->len; i++) {
		const struct covered_block *block =
			&g_array_index(blocks, struct covered_block, i);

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
	g_autoptr(GArray) list =
		g_array_new(false, false, sizeof(struct covered_block));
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

/* Its one block spans the padding too, which must not become code by merging. */
static void doubt_blocks(GArray *blocks)
{
	struct covered_block *all = (void *)blocks->data;

	for (size_t i = 0; i < blocks->len; i++) {
		if (all[i].state != COVERAGE_NOT_RUN)
			continue;
		all[i].state = COVERAGE_UNKNOWN;
		all[i].doubt = PROF_DOUBT_UNDECODED;
	}
}

static void add_covered(struct coverage *coverage,
			const struct covered *covered, bool damaged)
{
	g_autoptr(GArray) blocks =
		g_array_new(false, false, sizeof(struct covered_block));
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

/* Where nothing has run, the entry says whether that is all there is to know. */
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

	for (uint32_t i = 0; i < model->recordings->len; i++)
		if (!covered_by(model, i))
			model_warn(
				model,
				"%s was recorded without --cover, and is not counted",
				model_recording(model, i)->file);
	for (size_t i = 0; i < model->covered->len; i++)
		if (!is_undecoded(covered_at(model, i)))
			add_covered(coverage, covered_at(model, i), damaged);
	for (size_t i = 0; i < model->covered->len; i++)
		if (is_undecoded(covered_at(model, i)))
			add_covered(coverage, covered_at(model, i), damaged);
	for (size_t i = 0; i < coverage->functions->len; i++) {
		struct coverage_function *function =
			coverage->functions->pdata[i];

		function->state = state_of(function);
	}
	source_include_kernel(model);
	return true;
}
