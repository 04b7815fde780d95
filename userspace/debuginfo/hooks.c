// SPDX-License-Identifier: GPL-2.0
/*
 * A call of the hook proves nothing by itself, as it may have come with a function
 * that was inlined. Its argument tells: the address of the function entered.
 */
#include "debuginfo/objfile.h"

#include <elf.h>
#include <sprof/arm64.h>

#include "elf/x86.h"

/* An opcode, and a distance from the next instruction. */
#define X86_SHORTEST_RELATIVE 5

struct examiner {
	struct objfile *objfile;
	uint64_t subject;
	uint64_t hook;
	struct hooks_use use;
};

static bool is_hook(const char *name)
{
	return !g_strcmp0(name, HOOKS_ENTER) ||
	       !g_strcmp0(name, HOOKS_ENTER "@plt");
}

static void see_call(struct examiner *examiner, uint64_t target)
{
	examiner->use.entries +=
		(target && target == examiner->hook) ||
		is_hook(objfile_name(examiner->objfile, target).name);
}

static void see_address(struct examiner *examiner, uint64_t address)
{
	examiner->use.names_subject |= address == examiner->subject;
}

/* Returns what @slot holds, if it is in the global offset table; else 0. */
static uint64_t see_slot(struct examiner *examiner, uint64_t slot)
{
	struct reference held;

	if (!objfile_relocation(examiner->objfile, slot, slot + 1, &held))
		return 0;
	examiner->use.entries += is_hook(held.name);
	return held.address;
}

static void examine_x86(struct examiner *examiner, struct cursor code,
			uint64_t address)
{
	struct x86_insn insn;

	for (; x86_decode(&code, address, &insn); address += insn.length) {
		uint64_t target, held;
		struct cursor last;

		if (insn.length < X86_SHORTEST_RELATIVE)
			continue;
		last = cursor_over(code.at - 4, 4);
		target = address + insn.length + (int32_t)cursor_uint(&last, 4);
		held = see_slot(examiner, target);
		if (insn.op == X86_CALL)
			see_call(examiner, target);
		else if (insn.op == X86_PLAIN)
			see_address(examiner, held ?: (uint64_t)insn.value);
	}
}

/* An address takes two instructions: adrp for its page, then add or ldr. */
static void examine_arm64(struct examiner *examiner, struct cursor code,
			  uint64_t address)
{
	uint64_t pages[32] = {};

	for (; cursor_left(&code) >= 4; address += 4) {
		uint32_t insn = cursor_uint(&code, 4);
		uint64_t near = a64_signed_field(insn, 5, 19) * 4LL +
				a64_field(insn, 29, 2);
		uint64_t page = pages[insn >> 5 & 31], low = insn >> 10 & 0xfff;

		if ((insn & 0x9f000000) == 0x90000000) /* adrp */
			pages[insn & 31] = (address & ~0xfffULL) + (near << 12);
		else if ((insn & 0x9f000000) == 0x10000000) /* adr */
			see_address(examiner, address + near);
		else if ((insn & 0xffc00000) == 0x91000000) /* add */
			see_address(examiner, page + low);
		else if ((insn & 0xffc00000) == 0xf9400000) /* ldr */
			see_address(examiner,
				    see_slot(examiner, page + low * 8));
		else if ((insn & 0xfc000000) == 0x94000000) /* bl */
			see_call(examiner,
				 address + a64_signed_field(insn, 0, 26) * 4LL);
	}
}

bool hooks_can_read(const struct objfile *objfile)
{
	return objfile_machine(objfile) == EM_X86_64 ||
	       objfile_machine(objfile) == EM_AARCH64;
}

struct hooks_use hooks_examine(struct objfile *objfile,
			       const struct recorded_function *function,
			       uint64_t subject, uint64_t hook)
{
	struct examiner examiner = { objfile, subject, hook, {} };
	struct cursor code;
	uint64_t address;

	if (!objfile_read(objfile, function, &code, &address, NULL))
		return examiner.use;
	if (objfile_machine(objfile) == EM_X86_64)
		examine_x86(&examiner, code, address);
	else
		examine_arm64(&examiner, code, address);
	return examiner.use;
}
