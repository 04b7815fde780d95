// SPDX-License-Identifier: GPL-2.0
#include "record/kcov/blocks.h"

#include <elf.h>
#include <sprof/arm64.h>

#define X86_MAX_MISSES 64
#define A64_COND_HI 8
#define A64_COND_LS 9
#define A64_DISPATCH 3 /* instructions before the br: a load, adr and add */

static bool enter(const GPtrArray *family, uint64_t address)
{
	struct step *step = family_step_at(family, address);

	if (step)
		step->entered = true;
	return step;
}

/*
 * "jmp *TABLE(,%reg,8)". Nothing says where the table ends, and the cases that
 * cannot happen may point anywhere.
 */
static void follow_x86(const GPtrArray *family, const struct part *part,
		       const struct step *jump, const struct kcore *kcore)
{
	struct cursor c = cursor_over(part_bytes(part, jump), jump->size);
	uint64_t slot, target;

	cursor_take(&c, jump->size - 6ULL);
	if (cursor_uint(&c, 1) != 0x24 || (cursor_uint(&c, 1) & 0xc7) != 0xc5)
		return;
	slot = (int32_t)cursor_uint(&c, 4);
	for (int misses = 0; misses < X86_MAX_MISSES &&
			     kcore_read(kcore, slot, &target, sizeof(target));
	     slot += sizeof(target))
		misses = enter(family, target) ? 0 : misses + 1;
}

/* Moves @index back to the nearest match in straight code, and returns it or 0. */
static uint32_t look_back(const struct part *part, guint *index, uint32_t mask,
			  uint32_t value)
{
	while (*index && part_step(part, *index - 1)->kind <= STEP_NOP)
		if ((part_word(part, --*index) & mask) == value)
			return part_word(part, *index);
	return 0;
}

/* The immediate operand: bytes for adr, and pages for adrp. */
static int64_t adr_distance(uint32_t insn)
{
	return a64_signed_field(insn, 5, 19) * 4LL + a64_field(insn, 29, 2);
}

/* "adrp xA, TABLE; add xB, xA, :lo12:TABLE", for the load at @index; or 0. */
static uint64_t find_table(const struct part *part, guint index)
{
	uint32_t reg = a64_field(part_word(part, index), 5, 5);
	uint32_t add = look_back(part, &index, 0xffc0001f, 0x91000000 | reg);
	uint32_t adrp = look_back(part, &index, 0x9f00001f,
				  0x90000000 | a64_field(add, 5, 5));

	if (!add || !adrp)
		return 0;
	return (part_step(part, index)->address & ~0xfffULL) +
	       adr_distance(adrp) * 4096 + a64_field(add, 10, 12);
}

static bool is_branch_if(const struct part *part, guint index, uint32_t cond)
{
	return (part_word(part, index) & 0xff00001f) == (0x54000000 | cond);
}

/* "cmp wI, #N", and then b.hi away from the load at @index or b.ls to it; or 0. */
static uint32_t count_cases(const struct part *part, guint index)
{
	uint32_t reg = a64_field(part_word(part, index), 16, 5);
	guint first = index;

	while (first && part_step(part, first - 1)->kind <= STEP_NOP)
		first--;
	for (guint i = 0; i < part->steps->len; i++) {
		uint32_t cmp;
		guint at = i;

		if (!(i + 1 == first && is_branch_if(part, i, A64_COND_HI)) &&
		    !(is_branch_if(part, i, A64_COND_LS) &&
		      part_step(part, i)->target >=
			      part_step(part, first)->address &&
		      part_step(part, i)->target <=
			      part_step(part, index)->address))
			continue;
		cmp = look_back(part, &at, 0x7fc0001f, 0x7100001f);
		if (cmp && a64_field(cmp, 5, 5) == reg)
			return a64_field(cmp, 10, 12) + 1;
	}
	return 0;
}

/* "ldrb wA, [TABLE, wI, uxtw]; adr xB, BASE; add xA, xB, wA, sxtb #2; br xA" */
static bool follow_arm64_table(const GPtrArray *family, const struct part *part,
			       guint load, const struct kcore *kcore)
{
	uint32_t width = 1U << a64_field(part_word(part, load), 30, 2);
	uint32_t adr = part_word(part, load + 1);
	uint64_t base = part_step(part, load + 1)->address + adr_distance(adr);
	uint64_t table = find_table(part, load);
	uint32_t count = count_cases(part, load);

	if ((part_word(part, load) & 0x3fe00c00) != 0x38600800 ||
	    (adr & 0x9f000000) != 0x10000000 || width > 4 || !table || !count)
		return false;
	for (uint64_t i = 0; i < count; i++) {
		uint32_t entry = 0;

		if (!kcore_read(kcore, table + i * width, &entry, width) ||
		    !enter(family,
			   base + 4LL * a64_signed_field(entry, 0, 8 * width)))
			return false;
	}
	return true;
}

static bool follow_arm64(const GPtrArray *family, const struct part *part,
			 guint index, const struct kcore *kcore)
{
	uint32_t reg = a64_field(part_word(part, index), 5, 5);

	if (index >= A64_DISPATCH &&
	    (part_word(part, index - 1) & 0xff00001f) == (0x8b000000 | reg))
		return follow_arm64_table(family, part, index - A64_DISPATCH,
					  kcore);
	/* GCC uses x16 and x17 for indirect tail calls. */
	return reg == 16 || reg == 17;
}

void switch_follow(const GPtrArray *family, const struct part *part,
		   guint index, const struct kcore *kcore)
{
	struct step *jump = part_step(part, index);

	if (kcore->machine == EM_X86_64)
		follow_x86(family, part, jump, kcore);
	else if (follow_arm64(family, part, index, kcore))
		jump->kind = STEP_LEAVE;
}
