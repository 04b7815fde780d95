// SPDX-License-Identifier: GPL-2.0
/*
 * All of a file's gaps are solved together, since one calls and jumps into
 * another; in a large file, a batch at a time.
 */
#include "digest/infer.h"

#include "base/sort.h"
#include "base/units.h"
#include "digest/blocks.h"

/* A batch takes about 15 bytes of memory for each of its own. */
#define BATCH_BYTES (8 * MIB)

/*
 * Inference stops at these limits, so that the file keeps its names and its
 * other rows. The time counts from when the file was opened; the process that
 * digests it is killed after twice as long.
 */
#define MAX_SECONDS 10
#define MAX_ROWS (DIGEST_MAX_ROWS / 4 * 3)
#define MAX_RULES (DIGEST_MAX_RULES / 4 * 3)

struct inferrer {
	struct inference *inference;
	struct rows *rows;
	const struct image *image;
	const struct cfi_gaps *gaps;
	GArray *functions;
	GArray *symbols; /* uint64_t: where the functions in the gaps start */
	struct blocks blocks;
	uint64_t batched; /* bytes */
	int64_t deadline;
};

/* A bare label may be anywhere in a function, and GCC's cold parts are too. */
static GArray *find_symbols(const struct image *image,
			    const struct cfi_gaps *gaps)
{
	GArray *starts = g_array_new(false, false, sizeof(uint64_t));
	struct symtab symtab = symtab_of(image->elf, SHT_SYMTAB);
	GElf_Sym symbol;

	if (!symtab.symbols)
		symtab = symtab_dynamic(image);
	for (int i = 0; gelf_getsym(symtab.symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
		    symbol.st_shndx != SHN_UNDEF &&
		    cfi_gaps_contain(gaps, symbol.st_value) &&
		    !strstr(symtab_name(&symtab, &symbol), ".cold"))
			g_array_append_val(starts, symbol.st_value);
	sort_by_key(starts);
	return starts;
}

static void add_row(struct inferrer *inferrer, uint64_t address, uint16_t rule)
{
	GArray *rows = inferrer->inference->rows;
	struct inferred_row row = { address, rule };
	size_t count = rows->len;

	while (count &&
	       g_array_index(rows, struct inferred_row, count - 1).address >=
		       address)
		count--;
	if (count < rows->len)
		g_array_set_size(rows, count);
	if (!count ||
	    g_array_index(rows, struct inferred_row, count - 1).rule != rule)
		g_array_append_val(rows, row);
}

static void add_frame(struct inferrer *inferrer, uint64_t address,
		      const struct frame *frame, uint8_t flags)
{
	struct sprof_rule rule;
	uint16_t number = RULE_NONE;

	if (inferrer->rows->rules->len >= MAX_RULES) {
		inferrer->inference->unfinished = true;
	} else if (frame_rule(frame, inferrer->blocks.machine, &rule)) {
		rule.flags |= flags;
		number = rows_intern(inferrer->rows, &rule);
	}
	add_row(inferrer, address, number);
}

/*
 * The rule at a call is for the time that the callee runs, and that at a system
 * call for the time after it.
 */
static void add_settled(struct inferrer *inferrer, const struct block *block)
{
	bool cloned = block->cloned && block->last->control != CONTROL_CLONE;
	struct frame frame = block->frame;
	bool changed = true;

	for (const struct effect *effect = block->first; effect <= block->last;
	     effect++) {
		if (effect->control == CONTROL_CALL) {
			frame_apply(&frame, inferrer->blocks.machine, effect);
			changed = true;
		} else if (effect->control == CONTROL_CLONE && block->cloned) {
			changed = cloned = true;
		}
		if (changed)
			add_frame(inferrer, effect->address, &frame,
				  cloned ? SPROF_RULE_F_CLONED : 0);
		changed = effect < block->last &&
			  frame_is_touched(&frame, effect);
		if (changed)
			frame_apply(&frame, inferrer->blocks.machine, effect);
	}
}

/* A return address is looked up a byte early, even one that no call left. */
static void add_block(struct inferrer *inferrer, struct block *block)
{
	const struct machine *machine = inferrer->blocks.machine;

	if (block->root)
		add_row(inferrer, block->address - block->fiber_return,
			RULE_ROOT);
	else if (block->settled)
		add_settled(inferrer, block);
	else if (!block->padding)
		add_row(inferrer, block->address, RULE_NONE);
	if (block->last->control == CONTROL_SIGRETURN)
		add_row(inferrer, block->last[-1].address - 1,
			rows_intern(inferrer->rows, machine->signal_return));
	if (!blocks_after(&inferrer->blocks, block))
		add_row(inferrer, effect_end(block->last), RULE_NONE);
}

static void solve_batch(struct inferrer *inferrer)
{
	struct blocks *blocks = &inferrer->blocks;

	blocks_build(blocks, inferrer->symbols);
	blocks_mark_roots(blocks, inferrer->image, inferrer->gaps);
	if (!blocks_solve(blocks, inferrer->gaps, inferrer->deadline))
		inferrer->inference->unfinished = true;
	for_each_block(block, blocks)
		add_block(inferrer, block);
	g_array_set_size(blocks->effects, 0);
	inferrer->batched = 0;
}

/* The first function that starts after @address, or else @end. */
static uint64_t next_function(GArray *functions, uint64_t address, uint64_t end)
{
	size_t rank = array_rank(functions, address);

	if (rank == functions->len)
		return end;
	return MIN(
		end,
		g_array_index(functions, struct digest_function, rank).start);
}

/*
 * Ends a full batch that reaches from @start to @end where a function seems to
 * end: at padding after a return. Returns the address of what is left out.
 */
static uint64_t trim_batch(GArray *effects, uint64_t start, uint64_t end)
{
	const struct effect *all = (struct effect *)effects->data;
	uint64_t middle = start + (end - start) / 2, rest = end;
	size_t kept = effects->len;

	for (size_t i = kept; i-- > 1 && all[i].address > middle;) {
		bool padded = all[i].control == CONTROL_PADDING ||
			      all[i].control == CONTROL_STOP;

		if (all[i - 1].control != CONTROL_RETURN ||
		    (!padded && rest != end))
			continue;
		kept = i;
		rest = all[i].address;
		if (padded)
			break;
	}
	g_array_set_size(effects, kept);
	return rest;
}

static bool within_limits(struct inferrer *inferrer)
{
	struct inference *inference = inferrer->inference;

	if (inference->rows->len > MAX_ROWS ||
	    g_get_monotonic_time() > inferrer->deadline)
		inference->unfinished = true;
	return !inference->unfinished;
}

/* Decoding starts afresh at each symbol, in case data has put it out of step. */
static void add_gap(struct inferrer *inferrer, const struct cfi_gap *gap)
{
	struct blocks *blocks = &inferrer->blocks;
	struct cursor bytes =
		image_bytes(inferrer->image, gap->start, gap->end - gap->start);
	uint64_t end = gap->start + cursor_left(&bytes), stop;

	for (uint64_t at = gap->start; at < end && within_limits(inferrer);
	     at = stop) {
		uint64_t limit = next_function(inferrer->functions, at, end);

		stop = at + MIN(limit - at, BATCH_BYTES);
		blocks->machine->decode(
			blocks->effects,
			cursor_over(bytes.at + (at - gap->start), stop - at),
			at);
		if (stop < limit)
			stop = trim_batch(blocks->effects, at, stop);
		inferrer->batched += stop - at;
		if (inferrer->batched >= BATCH_BYTES / 2 && stop < end &&
		    (stop < limit || inferrer->batched >= BATCH_BYTES))
			solve_batch(inferrer);
	}
	if (inferrer->batched >= BATCH_BYTES)
		solve_batch(inferrer);
}

void inference_init(struct inference *inference, struct rows *rows,
		    const struct image *image, const struct cfi_gaps *gaps,
		    const struct functions *functions)
{
	g_autoptr(GArray) symbols = find_symbols(image, gaps);
	struct inferrer inferrer = {
		.inference = inference,
		.rows = rows,
		.image = image,
		.gaps = gaps,
		.functions = functions->list,
		.symbols = symbols,
		.deadline = image->opened + MAX_SECONDS * G_USEC_PER_SEC,
	};

	*inference = (struct inference){
		.rows = g_array_new(false, false, sizeof(struct inferred_row)),
	};
	blocks_init(&inferrer.blocks, machine_of(image->header.e_machine));
	for (size_t i = 0; i < gaps->list->len && !inference->unfinished; i++)
		add_gap(&inferrer,
			&g_array_index(gaps->list, struct cfi_gap, i));
	solve_batch(&inferrer);
	blocks_deinit(&inferrer.blocks);
}

void inference_deinit(struct inference *inference)
{
	g_array_unref(inference->rows);
}

void inference_add_rows(const struct inference *inference, struct rows *rows,
			uint64_t start, uint64_t end)
{
	const struct inferred_row *all = (void *)inference->rows->data;
	size_t i = array_rank(inference->rows, start);

	/* A signal trampoline's row may start just before the gap. */
	if (i && all[i - 1].rule != RULE_NONE)
		rows_add(rows, MAX(all[i - 1].address, start - 1),
			 all[i - 1].rule);
	else
		rows_add(rows, start, RULE_NONE);
	for (; i < inference->rows->len && all[i].address < end; i++)
		rows_add(rows, all[i].address, all[i].rule);
}
