// SPDX-License-Identifier: GPL-2.0
#include "digest/blocks.h"

/* Each pass carries knowledge across one more backward jump or call. */
#define MAX_PASSES 64

/* What is learnt of each instruction before there are blocks. */
enum {
	MARK_START = 1 << 0,
	MARK_ENTRY = 1 << 1,
	MARK_JOINED = 1 << 2,
};

struct builder {
	struct blocks *blocks;
	const struct effect *effects;
	size_t count;
	uint8_t *marks;
	uint32_t *links; /* of each instruction: its target's index, plus 1 */
};

void blocks_init(struct blocks *blocks, const struct machine *machine)
{
	*blocks = (struct blocks){
		.machine = machine,
		.effects = g_array_new(false, false, sizeof(struct effect)),
		.list = g_array_new(false, false, sizeof(struct block)),
	};
}

void blocks_deinit(struct blocks *blocks)
{
	g_array_unref(blocks->effects);
	g_array_unref(blocks->list);
}

/* The index of the instruction at @address, plus 1; or 0. Most are near @from. */
static size_t find(const struct builder *builder, size_t from, uint64_t address)
{
	const struct effect *all = builder->effects;
	uint64_t here = all[from].address;
	size_t low = from, high = from + 1, rank;

	if (address < here)
		low -= MIN(low, here - address + 1);
	else
		high += MIN(builder->count - high, address - here + 1);
	rank = low + sorted_rank(all + low, high - low, sizeof(*all), address);
	return rank && all[rank - 1].address == address ? rank : 0;
}

static bool has_target(const struct effect *effect)
{
	return effect->control >= CONTROL_BRANCH &&
	       effect->control <= CONTROL_JUMP;
}

/* What follows a load of the stack pointer may be the epilogue of another stack. */
static bool ends_block(const struct machine *machine,
		       const struct effect *effect)
{
	return effect->control >= CONTROL_CLONE ||
	       effect_end(effect) != effect[1].address ||
	       (effect->clobbers & 1U << machine->sp &&
		effect->base != machine->sp);
}

static void mark_starts(struct builder *builder)
{
	const struct effect *all = builder->effects;
	uint8_t *marks = builder->marks;
	bool in_padding = false;

	marks[0] |= MARK_START;
	for (size_t i = 0; i < builder->count; i++) {
		bool pads = all[i].control == CONTROL_PADDING;
		size_t link = has_target(&all[i]) ?
				      find(builder, i, all[i].value) :
				      0;

		if (in_padding && !pads)
			marks[i] |= MARK_START;
		in_padding = pads && (in_padding || marks[i] & MARK_START);
		builder->links[i] = link;
		if (link)
			marks[link - 1] |= all[i].control == CONTROL_CALL ?
						   MARK_ENTRY :
						   MARK_JOINED;
		if (i + 1 < builder->count &&
		    ends_block(builder->blocks->machine, &all[i]))
			marks[i + 1] |= MARK_START;
	}
}

static void mark_symbols(struct builder *builder, GArray *symbols)
{
	const struct effect *last = &builder->effects[builder->count - 1];
	uint64_t start = builder->effects->address;
	size_t near = 0;

	for (size_t i = start ? array_rank(symbols, start - 1) : 0;
	     i < symbols->len; i++) {
		uint64_t address = g_array_index(symbols, uint64_t, i);
		size_t link = find(builder, near, address);

		if (address > last->address)
			break;
		if (link) {
			near = link - 1;
			builder->marks[near] |= MARK_ENTRY;
		}
	}
}

static void cut(struct builder *builder)
{
	GArray *list = builder->blocks->list;
	g_autofree uint32_t *numbers = g_new(uint32_t, builder->count);
	struct block *all;
	size_t count = 0;

	for (size_t i = 0; i < builder->count; i++) {
		count += !!builder->marks[i];
		numbers[i] = count - 1;
	}
	all = (struct block *)g_array_set_size(list, count)->data;
	for (size_t i = 0; i < builder->count; i++) {
		const struct effect *effect = &builder->effects[i];
		struct block *block = &all[numbers[i]];
		uint8_t marks = builder->marks[i];

		if (marks)
			*block = (struct block){ .address = effect->address,
						 .first = effect,
						 .entry = marks & MARK_ENTRY,
						 .joined = marks & MARK_JOINED,
						 .padding = marks ==
							    MARK_START };
		block->last = effect;
		if (effect->control != CONTROL_PADDING)
			block->padding = false;
		if (builder->links[i])
			block->target = &all[numbers[builder->links[i] - 1]];
	}
}

struct block *blocks_after(const struct blocks *blocks, struct block *block)
{
	struct block *all = (struct block *)blocks->list->data;

	if (block + 1 == all + blocks->list->len ||
	    block[1].address != effect_end(block->last))
		return NULL;
	return block + 1;
}

/* Where a call would return to, past any padding. */
static const struct block *landing(const struct block *block)
{
	return block->next && block->next->padding ? block->next->next :
						     block->next;
}

static void link_blocks(struct blocks *blocks)
{
	for_each_block(block, blocks)
		if (block->last->control < CONTROL_JUMP)
			block->next = blocks_after(blocks, block);
}

/*
 * Compilers put whatever they like after a call that never returns. A callee is
 * doubtful if what follows any call of it cannot be the caller's next step.
 */
static void doubt_calls(struct blocks *blocks)
{
	g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);

	for_each_block(block, blocks) {
		const struct block *after;

		if (block->last->control != CONTROL_CALL)
			continue;
		after = landing(block);
		/* Unoptimised code has a lone nop after many calls. */
		block->doubtful =
			!after || after->entry ||
			(!after->joined &&
			 after->address > effect_end(block->last) + 1);
		if (block->doubtful && block->last->value)
			g_hash_table_add(callees,
					 GSIZE_TO_POINTER(block->last->value));
		if (!after || after->entry)
			block->next = NULL;
	}
	for_each_block(block, blocks)
		if (block->last->control == CONTROL_CALL &&
		    g_hash_table_contains(callees,
					  GSIZE_TO_POINTER(block->last->value)))
			block->doubtful = true;
}

static bool leads_back(const struct block *block)
{
	bool by_next = block->next && block->next->returns;
	bool by_target = !block->target || block->target->returns;

	switch (block->last->control) {
	case CONTROL_CALL:
		return by_next && by_target;
	case CONTROL_BRANCH:
		return by_next || by_target;
	case CONTROL_JUMP:
		return by_target;
	case CONTROL_INDIRECT ... CONTROL_RETURN:
		return true;
	case CONTROL_SIGRETURN ... CONTROL_STOP:
		return false;
	}
	return by_next || !block->next;
}

static void find_returns(struct blocks *blocks)
{
	g_autoptr(GPtrArray) open = g_ptr_array_sized_new(blocks->list->len);
	struct block **rest;
	size_t count, before;

	for (size_t i = blocks->list->len; i--;)
		g_ptr_array_add(open,
				&g_array_index(blocks->list, struct block, i));
	rest = (struct block **)open->pdata;
	count = open->len;
	for (int pass = 0; pass < MAX_PASSES; pass++) {
		before = count;
		count = 0;
		for (size_t i = 0; i < before; i++) {
			rest[i]->returns = leads_back(rest[i]);
			if (!rest[i]->returns)
				rest[count++] = rest[i];
		}
		if (count == before)
			break;
	}
	for_each_block(block, blocks)
		if (block->last->control == CONTROL_CALL && block->target &&
		    !block->target->returns)
			block->doubtful = true;
}

void blocks_build(struct blocks *blocks, GArray *symbols)
{
	size_t count = blocks->effects->len;
	g_autofree uint8_t *marks = g_new0(uint8_t, count);
	g_autofree uint32_t *links = g_new(uint32_t, count);
	struct builder builder = { blocks, (void *)blocks->effects->data, count,
				   marks, links };

	g_array_set_size(blocks->list, 0);
	if (!count)
		return;
	mark_starts(&builder);
	mark_symbols(&builder, symbols);
	cut(&builder);
	link_blocks(blocks);
	doubt_calls(blocks);
	find_returns(blocks);
}
