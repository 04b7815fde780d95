/* SPDX-License-Identifier: GPL-2.0 */
/* The A64 instructions that steer control or keep a frame record. */
#ifndef SPROF_ARM64_H
#define SPROF_ARM64_H

#ifndef __KERNEL__
#include <stdbool.h>
#endif
#include <linux/types.h>

#define A64_INSN_SIZE 4

/* @width bits from bit @low up. */
static inline __u32 a64_field(__u32 insn, unsigned int low, unsigned int width)
{
	return insn >> low & ((1U << width) - 1);
}

static inline __s32 a64_signed_field(__u32 insn, unsigned int low,
				     unsigned int width)
{
	return (__s32)(insn << (32 - low - width)) >> (32 - width);
}

/* b */
static inline bool a64_is_jump(__u32 insn)
{
	return (insn & 0xfc000000) == 0x14000000;
}

/* b.cond, cbz, cbnz, tbz, tbnz */
static inline bool a64_is_conditional(__u32 insn)
{
	return (insn & 0xff000000) == 0x54000000 ||
	       (insn & 0x7c000000) == 0x34000000;
}

/* From a jump, conditional or not, to its target; in bytes. */
static inline __s32 a64_displacement(__u32 insn)
{
	if (a64_is_jump(insn))
		return a64_signed_field(insn, 0, 26) * A64_INSN_SIZE;
	if ((insn & 0x7e000000) == 0x36000000)
		return a64_signed_field(insn, 5, 14) * A64_INSN_SIZE;
	return a64_signed_field(insn, 5, 19) * A64_INSN_SIZE;
}

/* bl, blr, and blr with authentication */
static inline bool a64_is_call(__u32 insn)
{
	return (insn & 0xfc000000) == 0x94000000 ||
	       (insn & 0xfeff0000) == 0xd63f0000;
}

/* ret to x30, retaa, retab */
static inline bool a64_is_return(__u32 insn)
{
	return insn == 0xd65f03c0 || (insn & 0xfffffbff) == 0xd65f0bff;
}

/* br, blr, ret, eret and their kin */
static inline bool a64_leaves_by_register(__u32 insn)
{
	return (insn & 0xfe000000) == 0xd6000000;
}

/* mov x29, sp; add x29, sp, #N */
static inline bool a64_sets_fp_from_sp(__u32 insn)
{
	return (insn & 0xff8003ff) == 0x910003fd;
}

/* ldp x29, x30 from the stack */
static inline bool a64_loads_record(__u32 insn)
{
	return (insn & 0xfe407fff) == 0xa8407bfd;
}

#endif /* SPROF_ARM64_H */
