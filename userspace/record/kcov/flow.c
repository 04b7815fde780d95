// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel symbol extends to the next one, so it includes unnamed bytes: padding,
 * overridden weak functions and, on arm64, the replacements of alternatives. A function
 * is therefore taken to end at its last reachable instruction.
 */
#include "record/kcov/blocks.h"

struct tracer {
	const GPtrArray *family;
	GPtrArray *pending; /* steps */
	bool computes; /* a STEP_COMPUTED was reached */
	bool sound;
};

static void add_edge(const GPtrArray *family, const struct edge *edge)
{
	struct step *from = family_step_at(family, edge->from);

	if (!from || !family_step_at(family, edge->to))
		return;
	if (from->kind == STEP_NOP ||
	    (from->kind == STEP_JUMP && from->target == edge->to))
		from->kind = STEP_KEY;
	else if (from->kind != STEP_PLAIN && from->kind != STEP_CALL)
		return;
	from->no_probe = true;
	if (from->kind == STEP_KEY || edge->to != edge->from + from->size)
		from->target = edge->to;
}

static void add_hidden_edges(const GPtrArray *family, const struct part *part,
			     GArray *edges, const struct kcore *kcore)
{
	const struct edge *all = (struct edge *)edges->data;
	uint64_t start = part->symbol->address;

	for (size_t i = array_rank(edges, start - 1);
	     i < edges->len && all[i].from - start < part->size; i++)
		add_edge(family, &all[i]);
	for (guint i = 0; i < part->steps->len; i++)
		if (part_step(part, i)->kind == STEP_COMPUTED)
			switch_follow(family, part, i, kcore);
}

static void follow_target(struct tracer *tracer, struct part *part,
			  const struct step *step)
{
	struct part *other = family_part_at(tracer->family, step->target);
	struct step *target = family_step_at(tracer->family, step->target);

	if (!other)
		return;
	if (!target) {
		tracer->sound = false;
		return;
	}
	if (other->cold && !part->cold)
		other->owner = part;
	target->entered = true;
	g_ptr_array_add(tracer->pending, target);
}

static void run_from(struct tracer *tracer, struct step *step)
{
	struct part *part = family_part_at(tracer->family, step->address);

	for (guint i = step - part_step(part, 0);
	     i < part->steps->len && !step->reached; i++, step++) {
		step->reached = true;
		if (!step_is_padding(step))
			part->extent = MAX(part->extent, i + 1);
		tracer->computes |= step->kind == STEP_COMPUTED;
		follow_target(tracer, part, step);
		if (step->kind >= STEP_JUMP)
			break;
	}
}

/* Traces from each unreached step that @wanted picks. False if there was none. */
static bool enter_all(struct tracer *tracer,
		      bool (*wanted)(const struct part *part, guint index))
{
	GPtrArray *pending = tracer->pending;
	bool any = false;

	for_each_pointer(const struct part, part, tracer->family) {
		for (guint i = 0; i < part->steps->len; i++) {
			struct step *step = part_step(part, i);

			if (step->reached || !wanted(part, i))
				continue;
			any = true;
			step->entered = true;
			g_ptr_array_add(pending, step);
			while (pending->len)
				run_from(tracer,
					 g_ptr_array_steal_index(
						 pending, pending->len - 1));
		}
	}
	return any;
}

static bool is_entry(const struct part *part, guint index)
{
	return !index || part_step(part, index)->entered;
}

/* Picks unreached code within the function, such as the unused side of an alternative. */
static bool is_within(const struct part *part, guint index)
{
	return index < part->extent && !step_is_padding(part_step(part, index));
}

/* Of the first @count steps, how many lead up to the last that can end a function. */
static guint last_exit(const struct part *part, guint count)
{
	while (count && (part_step(part, count - 1)->kind < STEP_TRAP ||
			 part_step(part, count - 1)->kind > STEP_LEAVE))
		count--;
	return count;
}

static bool may_be_case(const struct part *part, guint index)
{
	return !step_is_padding(part_step(part, index)) &&
	       index < last_exit(part, part->steps->len);
}

/* Drops code after a final call or trap that runs off the end: that call never returns. */
static void drop_tail(struct part *part)
{
	guint end = last_exit(part, part->extent);

	if (!end || part_step(part, end - 1)->kind > STEP_CALL)
		return;
	for (guint i = end; i < part->extent; i++)
		if (part_step(part, i)->entered)
			return;
	part->extent = end;
}

/* Tells another tool's breakpoint from the padding after a call that does not return. */
static bool is_probe(const struct part *part, guint index)
{
	const struct step *step = part_step(part, index);

	if (index + 1 < part->steps->len && !step_is_padding(step + 1))
		return true;
	return step[-1].kind != STEP_CALL && step[-1].kind != STEP_TRAP &&
	       step[-1].kind != STEP_NOP;
}

static bool is_intact(const struct part *part)
{
	for (guint i = 0; i < part->steps->len; i++) {
		const struct step *step = part_step(part, i);

		if (step->reached && step->kind >= STEP_BREAK &&
		    (i < part->extent || step->entered ||
		     (step->kind == STEP_BREAK && is_probe(part, i))))
			return false;
	}
	return true;
}

bool flow_trace(const GPtrArray *family, GArray *edges,
		const struct kcore *kcore)
{
	g_autoptr(GPtrArray) pending = g_ptr_array_new();
	struct tracer tracer = { family, pending, .sound = true };
	bool anywhere;

	for_each_pointer(const struct part, part, family)
		add_hidden_edges(family, part, edges, kcore);
	enter_all(&tracer, is_entry);
	/* Unreached code beside an indirect jump implies a jump table that was not read. */
	anywhere = tracer.computes && enter_all(&tracer, may_be_case);
	while (enter_all(&tracer, is_within))
		;

	for_each_pointer(struct part, part, family) {
		drop_tail(part);
		tracer.sound &= is_intact(part);
		for (guint i = 0; anywhere && i < part->extent; i++)
			part_step(part, i)->entered |=
				!step_is_padding(part_step(part, i));
	}
	return tracer.sound;
}
