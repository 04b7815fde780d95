// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "bounds.h"
#include "unwind/user.h"
#include "unwind/window.h"

/* A stack goes back and forth between a few mappings. */
#define KNOWN_SPANS 4

/* A failed read can be a page fault, and a table can ask for two in every frame. */
#define MAX_FAULTS 8

/* A mapping, in the form that makes a frame of an address fastest. */
struct span {
	unsigned long start;
	unsigned long size;
	u64 bias; /* address + bias = frame */
	const struct sprof_unwind_table *table;
};

/* Where a walk finds its mappings. */
struct space {
	struct mm_struct *mm;
	struct sprof_code_search search;
	struct sprof_snapshot *snapshot;
	bool locked;
	bool blind; /* it met a new file, and could not add it */
	unsigned int nr_found;
	struct span known[KNOWN_SPANS];
};

struct memory {
	struct sprof_window window;
	unsigned int faults;
};

static __always_inline const u64 __user *word_at(unsigned long address)
{
	return (const u64 __user *)address;
}

static __always_inline bool read_word(void *data, u64 address, u64 *value)
{
	struct memory *memory = data;

	if (sprof_window_reach(&memory->window, untagged_addr(address),
			       sizeof(*value)) &&
	    likely(!get_user(*value, word_at(address))))
		return true;
	memory->faults++;
	return false;
}

static void check_snapshot(struct space *space, const struct sprof_code *code)
{
	const struct sprof_code *old =
		sprof_snapshot_find(space->snapshot, code->start);

	/* A new snapshot would stop as short as this one. */
	if (!old && space->snapshot->nr == SPROF_MAX_MAPPINGS)
		return;
	if (old && old->end == code->end && old->object == code->object &&
	    old->start - old->offset == code->start - code->offset)
		return;
	WRITE_ONCE(space->snapshot->refuted, true);
	space->snapshot = NULL;
}

/* The result is *@buffer or part of a snapshot; NULL outside code. */
static const struct sprof_code *
find_code(struct space *space, unsigned long address, struct sprof_code *buffer)
{
	struct vm_area_struct *vma;

	if (!space->locked)
		return space->snapshot ?
			       sprof_snapshot_find(space->snapshot, address) :
			       NULL;
	vma = vma_lookup(space->mm, address);
	if (!vma || !sprof_code_of_vma(&space->search, vma, buffer))
		return NULL;
	if (IS_ERR(buffer->object)) {
		space->blind = true;
		return NULL;
	}
	if (space->snapshot)
		check_snapshot(space, buffer);
	return buffer;
}

static noinline const struct span *add_span(struct space *space,
					    unsigned long address)
{
	const struct sprof_code *code;
	struct sprof_code buffer;
	struct span *span;

	code = find_code(space, address, &buffer);
	if (!code)
		return NULL;

	span = &space->known[space->nr_found++ % KNOWN_SPANS];
	*span = (struct span){ code->start, code->end - code->start,
			       SPROF_FRAME_ADDRESS };
	if (code->object) {
		span->bias = ((u64)code->object->id << 32) + code->offset -
			     code->start;
		span->table = rcu_dereference_sched(code->object->table);
	}
	return span;
}

static __always_inline const struct span *find_span(struct space *space,
						    unsigned long address)
{
	unsigned int i = min_t(unsigned int, space->nr_found, KNOWN_SPANS);

	while (i--)
		if (address - space->known[i].start < space->known[i].size)
			return &space->known[i];
	return add_span(space, address);
}

static __always_inline const struct sprof_rule *
find_rule(struct sprof_rule_cache *cache,
	  const struct sprof_unwind_table *table, u64 place)
{
	struct sprof_cached_rule *entry = sprof_cache_slot(cache, place);

	if (unlikely(entry->place != place))
		sprof_cache_fill(entry, &table->rows, place);
	return entry->rule;
}

/* Loads a register from @slot, where a frame saved it, if one did. */
static __always_inline void restore(struct sprof_regs *regs, unsigned int reg,
				    u64 slot, struct memory *memory)
{
	if (!slot)
		return;
	if (read_word(memory, slot, &regs->r[reg]))
		regs->valid |= BIT(reg);
	else
		regs->valid &= ~BIT(reg);
}

/*
 * Does what sprof_step() would, at a quarter of the cost, for a run of return
 * addresses in one mapping whose rules are plain and cached. Saved registers are
 * read only when needed. Stops short of anything else, and returns the new @next.
 *
 * User memory is opened once for the run. Every read is within a frame, and every
 * frame between the first stack pointer and @top, which is the window's end.
 */
static noinline u64 *climb_plainly(struct sprof_walk *walk,
				   const struct span *span, u64 *next,
				   struct memory *memory)
{
	const u64 start = span->start + 1, base = span->start + span->bias;
	const u64 size = span->size, top = memory->window.end;
	const u64 *limit = walk->frames + walk->max_frames;
	struct sprof_rule_cache *cache = walk->cache;
	struct sprof_regs *regs = &walk->regs;
	u64 at = regs->pc - start; /* the call's last byte, in the mapping */
	u64 sp = regs->r[SPROF_REG_SP], fp_slot = 0, aux_slot = 0;

	if (sp < memory->window.start || sp > top ||
	    !user_read_access_begin(word_at(sp), top - sp))
		return next;
	while (at < size && next < limit) {
		u64 place = base + at, cfa, caller;
		const struct sprof_cached_rule *entry =
			sprof_cache_slot(cache, place);

		/* Or GCC computes its address twice. */
		OPTIMIZER_HIDE_VAR(entry);
		if (entry->place != place)
			break;
		cfa = sp + entry->above_sp;
		if (unlikely(cfa > top)) {
			u64 fp = regs->r[SPROF_REG_FP];

			if (!entry->above_fp)
				break;
			if (fp_slot)
				unsafe_get_user(fp, word_at(fp_slot), fault);
			else if (!sprof_has_reg(regs, SPROF_REG_FP))
				break;
			if (fp < sp || fp > top || top - fp < entry->above_fp)
				break;
			/* The program chose it, and the read is not masked. */
			cfa = array_index_nospec(fp, top) + entry->above_fp;
		}
		unsafe_get_user(caller,
				word_at(cfa + sprof_cached_ra_offset(entry)),
				fault);
		*next++ = place + 1;
		at = sprof_code_address(caller) - start;
		sp = cfa;
		if (!entry->saves_any)
			continue;
		if (entry->fp_offset)
			fp_slot = cfa + entry->fp_offset;
		if (entry->aux_offset)
			aux_slot = cfa + entry->aux_offset;
	}
done:
	user_read_access_end();
	/* No plain rule keeps the link register. */
	if (SPROF_HAS_LINK_REGISTER && sp != regs->r[SPROF_REG_SP])
		regs->valid &= ~BIT(SPROF_REG_AUX);
	regs->pc = start + at;
	regs->r[SPROF_REG_SP] = sp;
	restore(regs, SPROF_REG_FP, fp_slot, memory);
	restore(regs, SPROF_REG_AUX, aux_slot, memory);
	return next;
fault:
	memory->faults++;
	goto done;
}

/* The frame at the PC, which has @flags, is in no known code. */
static int end_outside_code(struct sprof_walk *walk, struct space *space,
			    u64 flags)
{
	bool unsure = space->blind ||
		      (!space->locked && !(flags & SPROF_FRAME_GUESSED));

	/* An exec has changed the mappings, and not yet the registers. */
	if (!walk->nr_frames && walk->task->in_execve && space->locked)
		return SPROF_END_NONE;
	if (unsure || !walk->nr_frames) {
		if (walk->nr_frames == walk->max_frames)
			return SPROF_END_DEPTH;
		walk->frames[walk->nr_frames++] =
			SPROF_FRAME_VALUE(walk->regs.pc) | SPROF_FRAME_ADDRESS |
			flags;
	}
	if (!unsure)
		return sprof_end_outside_code(&walk->regs, flags);
	space->snapshot = NULL;
	return SPROF_END_NO_MAPS;
}

static int walk_frames(struct sprof_walk *walk, struct space *space, u64 flags)
{
	u64 *next = walk->frames, *limit = next + walk->max_frames;
	struct sprof_regs *regs = &walk->regs;
	const struct span *span = space->known;
	struct memory memory = {};
	int end;

	do {
		unsigned long address = regs->pc - sprof_frame_lag(flags);
		const struct sprof_rule *rule = NULL;

		if (address - span->start >= span->size) {
			span = find_span(space, address);
			if (!span) {
				walk->nr_frames = next - walk->frames;
				return end_outside_code(walk, space, flags);
			}
		}
		if (next == limit) {
			end = SPROF_END_DEPTH;
			break;
		}
		*next++ = (regs->pc + span->bias) | flags;

		if (regs->flags & SPROF_REGS_COMPAT) {
			/* Tables describe 64-bit code only. */
		} else if (likely(span->table)) {
			rule = find_rule(walk->cache, span->table,
					 address + span->bias);
			if (unlikely(rule->flags & SPROF_RULE_F_SIGNAL))
				next[-1] |= SPROF_FRAME_SIGNAL;
		} else if (!(next[-1] & SPROF_FRAME_ADDRESS)) {
			end = SPROF_END_NO_TABLE;
			break;
		}
		end = sprof_step(regs, rule, read_word, &memory);
		if (unlikely(memory.faults > MAX_FAULTS))
			end = SPROF_END_UNREADABLE;
		flags = sprof_caller_flags(rule);
		if (end == SPROF_STEPPED && !flags)
			next = climb_plainly(walk, span, next, &memory);
	} while (end == SPROF_STEPPED);

	walk->nr_frames = next - walk->frames;
	return end;
}

static int walk_stack(struct sprof_walk *walk, struct space *space)
{
	enum sprof_entry entry =
		sprof_arch_user_regs(walk->user, walk->task, &walk->regs);
	int end;

	/* With no frame pointer and no stack pointer, no step can be taken. */
	if (entry == SPROF_ENTRY_BIRTH)
		walk->regs.valid = 0;

	pagefault_disable();
	end = walk_frames(walk, space,
			  entry == SPROF_ENTRY_INTERRUPT ? SPROF_FRAME_EXACT :
							   0);
	pagefault_enable();

	if (entry == SPROF_ENTRY_BIRTH && end != SPROF_END_NO_MAPS)
		return SPROF_END_WHOLE;
	return end;
}

int sprof_walk_user(struct sprof_walk *walk)
{
	struct space space = { current->mm,
			       { walk->maps->objects, SPROF_MAX_OBJECTS,
				 walk->task->tgid } };
	int end;

	space.snapshot = sprof_maps_recent(walk->maps, space.mm);
	/* Not mmap_read_trylock(), whose tracepoint is unfit for interrupts. */
	space.locked = likely(walk->may_wake) ?
			       down_read_trylock(&space.mm->mmap_lock) :
			       sprof_hold_current(&walk->hold);
	walk->flags = space.locked ? 0 : SPROF_SAMPLE_OLD_MAPS;

	end = walk_stack(walk, &space);

	if (space.locked && space.snapshot && end == SPROF_END_NO_TABLE &&
	    !sprof_snapshot_is_fresh(space.snapshot, space.mm))
		space.snapshot = NULL;
	walk->snapshot = space.snapshot ? space.snapshot->id : 0;
	walk->stack_end = 0;
	if (!space.locked)
		return end;
	if (end == SPROF_END_NO_TABLE) {
		struct vm_area_struct *stack =
			vma_lookup(space.mm, walk->regs.r[SPROF_REG_SP]);

		walk->stack_end = stack ? stack->vm_end : 0;
	}
	if (likely(walk->may_wake))
		up_read(&space.mm->mmap_lock);
	return end;
}
