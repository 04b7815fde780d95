/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPROF_ARCH_X86_H
#define SPROF_ARCH_X86_H

#include <linux/string.h>
#include <asm/ibt.h>

/* Of the ENDBR that @code starts with, or the no-op that has sealed it; else 0. */
static inline unsigned int sprof_landing_pad_size(const u8 *code)
{
#if HAS_KERNEL_IBT
	u32 word;

	memcpy(&word, code, sizeof(word));
	if (word == gen_endbr() || word == gen_endbr_poison())
		return ENDBR_INSN_SIZE;
#endif
	return 0;
}

#endif
