// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "bounds.h"
#include "unwind/user.h"
#include "unwind/window.h"

/* A failed read can be a page fault, and a table can ask for two in every frame. */
#define MAX_FAULTS 8

/* Those that a plain step leaves valid. None keeps the link register. */
#define SURVIVING_REGS                                                \
	(SPROF_SCRATCH_REGS | BIT(SPROF_REG_SP) | BIT(SPROF_REG_FP) | \
	 (SPROF_HAS_LINK_REGISTER ? 0 : BIT(SPROF_REG_AUX)))

/* Where a walk finds its mappings. */
struct space {
	struct mm_struct *mm;
	struct sprof_code_search search;
	struct sprof_vma_cache *vmas;
	struct sprof_snapshot *snapshot;
	bool locked;
	bool object_busy; /* it met a new file, and could not add it */
	struct sprof_runtime *runtime; /* the last that it has met */
	unsigned int nr_found;
	struct sprof_span
		*known; /* the last SPROF_KNOWN_SPANS that it has found */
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

	/* The snapshot was truncated, and a new one would be too. */
	if (!old && space->snapshot->nr == SPROF_MAX_MAPPINGS)
		return;
	if (old && old->end == code->end && old->object == code->object &&
	    old->start - old->offset == code->start - code->offset)
		return;
	WRITE_ONCE(space->snapshot->stale, true);
	space->snapshot = NULL;
}

/* The result is *@buffer or part of a snapshot; NULL outside code. */
static __always_inline const struct sprof_code *
find_code(struct space *space, unsigned long address, struct sprof_code *buffer)
{
	struct vm_area_struct *vma;

	if (!space->locked)
		return space->snapshot ?
			       sprof_snapshot_find(space->snapshot, address) :
			       NULL;
	vma = sprof_vma_cache_lookup(space->vmas, space->mm, address);
	if (!vma)
		return NULL;
	if (unlikely(
		    !sprof_code_of_known(space->search.objects, vma, buffer))) {
		if (!sprof_code_of_vma(&space->search, vma, buffer))
			return NULL;
		if (IS_ERR(buffer->object)) {
			space->object_busy = true;
			return NULL;
		}
	}
	if (space->snapshot)
		check_snapshot(space, buffer);
	return buffer;
}

static void find_runtime(struct sprof_runtime *runtime,
			 const struct sprof_code *code,
			 const struct sprof_layout *layout,
			 unsigned long address)
{
	unsigned long base = code->start - code->offset;
	unsigned int i;

	for (i = 0; i < SPROF_LAYOUT_SEGMENTS; i++)
		if (address - base - layout->segments[i].offset <
		    layout->segments[i].size)
			*runtime = (struct sprof_runtime){
				layout, base + layout->segments[i].runtime,
				code->object->id
			};
}

static __always_inline void note_runtime(struct space *space,
					 const struct sprof_code *code,
					 unsigned long address)
{
	const struct sprof_layout *layout;

	/* Pairs with sprof_layouts_add(). */
	layout = smp_load_acquire(&code->object->layout);
	if (unlikely(layout))
		find_runtime(space->runtime, code, layout, address);
}

static noinline const struct sprof_span *add_span(struct space *space,
						  unsigned long address)
{
	const struct sprof_code *code;
	struct sprof_code buffer;
	struct sprof_span *span;

	code = find_code(space, address, &buffer);
	if (!code)
		return NULL;

	span = &space->known[space->nr_found++ % SPROF_KNOWN_SPANS];
	*span = (struct sprof_span){ code->start, code->end - code->start,
				     SPROF_FRAME_ADDRESS, NULL, code->object };
	if (code->object) {
		span->bias = ((u64)code->object->id << 32) + code->offset -
			     code->start;
		span->table = rcu_dereference_sched(code->object->table);
		note_runtime(space, code, address);
	}
	return span;
}

static __always_inline const struct sprof_span *find_span(struct space *space,
							  unsigned long address)
{
	unsigned int i =
		min_t(unsigned int, space->nr_found, SPROF_KNOWN_SPANS);

	while (i--)
		if (address - space->known[i].start < space->known[i].size)
			return &space->known[i];
	return add_span(space, address);
}

static __always_inline const struct sprof_cached_rule *
find_rule(struct sprof_rule_cache *cache,
	  const struct sprof_unwind_table *table, u64 after)
{
	struct sprof_cached_rule *entry = sprof_cache_slot(cache, after);

	if (unlikely(entry->after != after))
		sprof_cache_fill(entry, &table->rows, after);
	return entry;
}

/*
 * Does what sprof_step() would, at a sixth of the cost, for a run of frames in one
 * mapping whose rules are plain and cached. It treats all as return addresses, and
 * begins at the one that follows @address. Saved registers are read only when needed.
 * Stops short of anything else, and returns the new @next.
 *
 * User memory is opened once for the run. Every read is within a frame, and every
 * frame between the first stack pointer and @top, which is the window's end.
 *
 * With @note_sps, which is a constant, @sps gets each frame's stack pointer.
 */
static __always_inline u64 *
walk_plain(struct sprof_walk *walk, const struct sprof_span *span, u64 address,
	   u64 *next, struct memory *memory, bool note_sps, u64 *sps)
{
	const u64 start = span->start + 1, base = start + span->bias;
	const u64 size = span->size, top = memory->window.end;
	const u64 *limit = walk->frames + walk->max_frames;
	struct sprof_rule_cache *cache = walk->cache;
	struct sprof_regs *regs = &walk->regs;
	u64 at = address - span->start; /* of the call's last byte */
	u64 sp = regs->r[SPROF_REG_SP], fp_slot = 0, aux_slot = 0;

	if (!user_read_access_begin(word_at(sp), top - sp))
		return next;
	do {
		u64 frame = base + at, cfa, caller;
		const struct sprof_cached_rule *entry =
			sprof_cache_slot(cache, frame);

		/* Without this, GCC computes the address twice. */
		OPTIMIZER_HIDE_VAR(entry);
		if (entry->after != frame)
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
			/*
			 * User space controls @fp, and unsafe_get_user() does
			 * not mask it.
			 */
			cfa = array_index_nospec(fp, top) + entry->above_fp;
		}
		unsafe_get_user(caller,
				word_at(cfa + sprof_cached_ra_offset(entry)),
				fault);
		*next++ = frame;
		if (note_sps)
			*sps++ = sp;
		at = sprof_code_address(caller) - start;
		sp = cfa;
		if (!entry->saves_any)
			continue;
		if (entry->fp_offset)
			fp_slot = cfa + entry->fp_offset;
		if (entry->aux_offset)
			aux_slot = cfa + entry->aux_offset;
	} while (at < size && next < limit);
stop:
	/* Every step raises the stack pointer. */
	if (sp == regs->r[SPROF_REG_SP])
		goto out;
	regs->pc = start + at;
	regs->r[SPROF_REG_SP] = sp;
	regs->valid &= SURVIVING_REGS;
	if (fp_slot) {
		unsafe_get_user(regs->r[SPROF_REG_FP], word_at(fp_slot),
				lost_fp);
		regs->valid |= BIT(SPROF_REG_FP);
	}
restore_aux:
	if (aux_slot) {
		unsafe_get_user(regs->r[SPROF_REG_AUX], word_at(aux_slot),
				lost_aux);
		regs->valid |= BIT(SPROF_REG_AUX);
	}
out:
	user_read_access_end();
	return next;
fault:
	memory->faults++;
	goto stop;
lost_fp:
	memory->faults++;
	regs->valid &= ~BIT(SPROF_REG_FP);
	goto restore_aux;
lost_aux:
	memory->faults++;
	regs->valid &= ~BIT(SPROF_REG_AUX);
	goto out;
}

static noinline u64 *walk_plain_frames(struct sprof_walk *walk,
				       const struct sprof_span *span,
				       u64 address, u64 *next,
				       struct memory *memory)
{
	return walk_plain(walk, span, address, next, memory, false, NULL);
}

/* A copy of its own, so that a program with no interpreter does not pay for this. */
static noinline u64 *walk_plain_frames_noting(struct sprof_walk *walk,
					      const struct sprof_span *span,
					      u64 address, u64 *next,
					      struct memory *memory)
{
	return walk_plain(walk, span, address, next, memory, true,
			  walk->search->sps + (next - walk->frames));
}

/* Returns the new @next, which is the old one if this frame needs sprof_step(). */
static __always_inline u64 *try_plain(struct sprof_walk *walk,
				      const struct sprof_span *span,
				      u64 address, u64 *next,
				      struct memory *memory)
{
	if (!sprof_has_reg(&walk->regs, SPROF_REG_SP) ||
	    !sprof_window_reach(&memory->window, walk->regs.r[SPROF_REG_SP],
				sizeof(u64)))
		return next;
	if (likely(!walk->runtime.layout))
		return walk_plain_frames(walk, span, address, next, memory);
	return walk_plain_frames_noting(walk, span, address, next, memory);
}

static void note_sp(struct sprof_walk *walk, const u64 *frame)
{
	unsigned int index = frame - walk->frames;

	walk->search->first = min(walk->search->first, index);
	walk->search->sps[index] = walk->regs.r[SPROF_REG_SP];
}

/* The frame at the PC, which has @flags, is in no known code. */
static int end_outside_code(struct sprof_walk *walk, struct space *space,
			    u64 flags)
{
	bool unsure = space->object_busy ||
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
	const struct sprof_span *span = NULL;
	struct memory memory = {};
	int end = SPROF_STEPPED;

	while (end == SPROF_STEPPED) {
		unsigned long address = regs->pc - sprof_frame_lag(flags);
		const struct sprof_rule *rule = NULL;
		u64 *frame = next, value;

		if (!span || address - span->start >= span->size)
			span = find_span(space, address);
		if (unlikely(walk->runtime.layout))
			note_sp(walk, next);
		if (!span) {
			walk->nr_frames = next - walk->frames;
			return end_outside_code(walk, space, flags);
		}
		if (next == limit) {
			end = SPROF_END_DEPTH;
			break;
		}
		value = (regs->pc + span->bias) | flags;

		if (regs->flags & SPROF_REGS_COMPAT) {
			/* Tables describe 64-bit code only. */
		} else if (likely(span->table)) {
			const struct sprof_cached_rule *entry =
				find_rule(walk->cache, span->table,
					  address + span->bias + 1);

			rule = entry->rule;
			if (sprof_cached_is_plain(entry))
				next = try_plain(walk, span, address, next,
						 &memory);
			if (unlikely(rule->flags & SPROF_RULE_F_SIGNAL))
				value |= SPROF_FRAME_SIGNAL;
		} else if (span->object) {
			*next++ = value;
			walk->lacking = span->object;
			end = SPROF_END_NO_TABLE;
			break;
		}
		*frame = value;
		if (next == frame) {
			next++;
			end = sprof_step(regs, rule, read_word, &memory);
		}
		flags = sprof_caller_flags(rule);
		if (unlikely(memory.faults > MAX_FAULTS))
			end = SPROF_END_UNREADABLE;
	}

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

static struct sprof_known_runtime *known_runtime(struct sprof_walk *walk,
						 u64 id)
{
	return &walk->search->known[hash_64(id, SPROF_RUNTIME_CACHE_BITS)];
}

/* The walk was cut before it met an interpreter, and its callers may be in one. */
static noinline void search_runtime(struct sprof_walk *walk,
				    struct space *space, int end)
{
	u64 id = sprof_arch_space(space->mm);
	const struct sprof_snapshot *snapshot = space->snapshot;
	unsigned int i;

	if (known_runtime(walk, id)->space == id) {
		walk->runtime = known_runtime(walk, id)->runtime;
		return;
	}
	find_span(space, space->mm->start_code);
	/* Other cuts may come in every sample, and the mappings may be thousands. */
	if (!snapshot ||
	    (end != SPROF_END_NO_TABLE && end != SPROF_END_NO_MAPS))
		return;
	for (i = 0; i < snapshot->nr && !walk->runtime.layout; i++)
		if (snapshot->code[i].object)
			note_runtime(space, &snapshot->code[i],
				     snapshot->code[i].start);
}

/* For a session that knows an interpreter. */
static void settle_runtime(struct sprof_walk *walk, struct space *space,
			   int end)
{
	if (!walk->runtime.layout && end > SPROF_END_NONE)
		search_runtime(walk, space, end);
	if (walk->runtime.layout) {
		u64 id = sprof_arch_space(space->mm);

		*known_runtime(walk, id) =
			(struct sprof_known_runtime){ id, walk->runtime };
	}
}

int sprof_walk_user(struct sprof_walk *walk)
{
	struct space space = { current->mm,
			       { walk->maps->objects, SPROF_MAX_OBJECTS,
				 walk->task->tgid },
			       .vmas = &walk->vmas,
			       .runtime = &walk->runtime,
			       .known = walk->spans };
	int end;

	walk->runtime.layout = NULL;
	if (walk->search)
		walk->search->first = UINT_MAX;
	space.snapshot = sprof_maps_recent(walk->maps, space.mm);
	/* Not mmap_read_trylock(), whose tracepoint is unfit for interrupts. */
	space.locked = likely(walk->may_wake) ?
			       down_read_trylock(&space.mm->mmap_lock) :
			       sprof_mmap_trylock_current(&walk->unlock);
	walk->flags = space.locked ? 0 : SPROF_SAMPLE_OLD_MAPS;
	if (space.locked)
		sprof_vma_cache_check(&walk->vmas, space.mm);

	end = walk_stack(walk, &space);
	if (walk->search && READ_ONCE(*walk->search->nr_layouts))
		settle_runtime(walk, &space, end);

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
