// SPDX-License-Identifier: GPL-2.0
#include "record/kcov/plan.h"

#include "record/events/config.h"

struct planner {
	const struct plan_request *request;
	struct plan *plan;
	struct kallsyms *kallsyms;
	struct kcore kcore;
	GHashTable *edges; /* by module */
};

static GArray *edges_of(struct planner *planner, const char *module,
			GError **error)
{
	GArray *edges = g_hash_table_lookup(planner->edges, module);

	if (edges)
		return edges;
	edges = edges_find(&planner->kcore, planner->kallsyms, module, error);
	if (edges)
		g_hash_table_insert(planner->edges, (char *)module, edges);
	return edges;
}

static const struct kallsym *jump_target(const struct planner *planner,
					 const struct step *step)
{
	return step->kind == STEP_JUMP ?
		       kallsyms_at(planner->kallsyms, step->target) :
		       NULL;
}

/* An optimised kprobe is a jump to a copy of the instructions that it displaced. */
static bool has_detour(const struct planner *planner, const struct part *part)
{
	for (guint i = 0; i < part->extent; i++) {
		const struct kallsym *target =
			jump_target(planner, part_step(part, i));

		if (target && !strcmp(target->module, "__builtin__kprobes"))
			return true;
	}
	return false;
}

/* Under retpolines, a jump through a register is a jump to a thunk. */
static void mark_thunks(const struct planner *planner, const struct part *part)
{
	for_each_item(struct step, step, part->steps) {
		const struct kallsym *target = jump_target(planner, step);

		if (target && g_str_has_prefix(target->name, "__x86_indirect_"))
			step->kind = STEP_COMPUTED;
	}
}

static void add_part(struct planner *planner, const struct part *part,
		     uint32_t owner, bool decoded)
{
	struct plan *plan = planner->plan;
	struct block whole = { part->symbol->address, part->size,
			       .undecoded = true };
	struct planned function = {
		.module = g_string_chunk_insert_const(plan->strings,
						      part->symbol->module),
		.name = g_string_chunk_insert_const(plan->strings,
						    part->symbol->name),
		.address = part->symbol->address,
		.size = part->size,
		.owner = owner,
		.namesakes = part->namesakes,
		.rank = part->rank,
		.first_block = plan->blocks->len,
		.first_instruction = plan->instructions->len,
	};

	if (decoded) {
		blocks_find(part, plan->blocks);
		redact_part(part, planner->kallsyms, planner->kcore.machine,
			    plan->strings, plan->instructions);
	} else {
		g_array_append_val(plan->blocks, whole);
	}
	function.nr_blocks = plan->blocks->len - function.first_block;
	function.nr_instructions =
		plan->instructions->len - function.first_instruction;
	g_array_append_val(plan->functions, function);
}

/* A cold part that nothing jumps to goes with the first function of its name. */
static void add_function(struct planner *planner, const GPtrArray *family,
			 const struct part *function, bool decoded)
{
	struct plan *plan = planner->plan;
	uint32_t owner = plan->functions->len + 1;

	add_part(planner, function, 0, decoded);
	plan->nr_functions++;
	plan->nr_undecoded += !decoded;
	for_each_pointer(const struct part, part, family)
		if (part->cold && (part->owner ?: family->pdata[0]) == function)
			add_part(planner, part, owner, decoded);
}

static bool add_family(struct planner *planner, const GPtrArray *family,
		       GError **error)
{
	const struct plan_request *request = planner->request;
	const struct part *first = family->pdata[0];
	GArray *edges = edges_of(planner, first->symbol->module, error);
	bool decoded;

	if (!edges)
		return false;
	for_each_pointer(struct part, part, family) {
		part->size = request->measure(request->context,
					      part->symbol->address);
		if (!part->size)
			return fail(error,
				    "%s has just left the kernel; try again",
				    part->symbol->name);
		if (!part_read(part, &planner->kcore, error))
			return false;
		mark_thunks(planner, part);
	}
	decoded = flow_trace(family, edges, &planner->kcore);
	for_each_pointer(const struct part, part, family)
		decoded &= !has_detour(planner, part);
	for_each_pointer(const struct part, part, family)
		if (!part->cold)
			add_function(planner, family, part, decoded);
	return true;
}

/* Counting all the blocks of the whole kernel would take too long. */
static bool refuse(const struct planner *planner, guint done, guint all,
		   GError **error)
{
	g_autofree char *which =
		done < all ? g_strdup_printf("the first %u alone", done) :
			     g_strdup("they");

	return out_of_range(
		error,
		"%u functions match, and %s have %u basic blocks; the limit is %u. Cover fewer at a time: sprofalyze merges the files",
		all, which, planner->plan->blocks->len,
		planner->request->max_blocks);
}

static bool add_families(struct planner *planner, GError **error)
{
	const struct plan_request *request = planner->request;
	g_autoptr(GPtrArray) families =
		choose_families(planner->kallsyms, request->patterns, error);
	const GArray *blocks = planner->plan->blocks;
	guint done = 0;

	if (!families)
		return false;
	/* Go somewhat past the limit, so that the error can give the full count. */
	while (done < families->len && blocks->len <= 2 * request->max_blocks)
		if (!add_family(planner, families->pdata[done++], error))
			return false;
	return blocks->len <= request->max_blocks ||
	       refuse(planner, done, families->len, error);
}

struct plan *plan_create(const struct plan_request *request, GError **error)
{
	struct plan *plan = g_new(struct plan, 1);
	struct planner planner = { .request = request, .plan = plan };

	*plan = (struct plan){
		.functions = g_array_new(false, false, sizeof(struct planned)),
		.blocks = g_array_new(false, false, sizeof(struct block)),
		.instructions = g_array_new(false, false,
					    sizeof(struct prof_instruction)),
		.strings = g_string_chunk_new(1 << 16),
	};
	if (kcore_open(&planner.kcore, request->kcore, error))
		planner.kallsyms = kallsyms_read(request->kallsyms, error);
	planner.edges = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
					      (GDestroyNotify)g_array_unref);
	if (!planner.kallsyms || !add_families(&planner, error))
		g_clear_pointer(&plan, plan_destroy);
	g_hash_table_unref(planner.edges);
	kallsyms_destroy(planner.kallsyms);
	kcore_close(&planner.kcore);
	return plan;
}

void plan_destroy(struct plan *plan)
{
	if (!plan)
		return;
	g_array_unref(plan->functions);
	g_array_unref(plan->blocks);
	g_array_unref(plan->instructions);
	g_string_chunk_free(plan->strings);
	g_free(plan);
}
