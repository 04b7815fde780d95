// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel stacks. ORC knows every instruction. Frame pointers leave out the caller of
 * code that has no frame: a function at its start or end, or a leaf that never makes
 * one. The return address is then at the top of the stack, and this puts it back.
 */
#include <linux/uaccess.h>
#include <asm/text-patching.h>
#include <asm/unwind.h>

#include "arch/arch.h"
#include "arch/x86.h"

#define PUSH_RBP 0x55
#define LEAVE 0xc9
#define MAX_PROLOGUE_SIZE 20
#define INDIRECT_OPCODE 0xff
#define INDIRECT_CALL 2 /* in bits 3 to 5 of the byte after that */
#define MAX_CALL_SIZE 7
#define FTRACE_SITE_SIZE 5

/* The kernel's leaves in assembly, such as memcpy(), are no longer than this. */
#define MAX_LEAF_SIZE 512

static bool peek(void *to, unsigned long address, size_t size)
{
	return !copy_from_kernel_nofault(to, (void *)address, size);
}

/* Is there a call just before @address? @callee is 0 if it does not say of what. */
static bool follows_call(unsigned long address, unsigned long *callee)
{
	u8 code[MAX_CALL_SIZE];
	s32 displacement;
	unsigned int i;

	*callee = 0;
	/* Any word may be here, and devices are mapped above and below the code. */
	if (address < __START_KERNEL_map + sizeof(code) ||
	    address > MODULES_END ||
	    !peek(code, address - sizeof(code), sizeof(code)))
		return false;
	if (code[sizeof(code) - CALL_INSN_SIZE] == CALL_INSN_OPCODE) {
		memcpy(&displacement,
		       code + sizeof(code) - sizeof(displacement),
		       sizeof(displacement));
		*callee = address + displacement;
		return true;
	}
	for (i = 0; i < sizeof(code) - 1; i++)
		if (code[i] == INDIRECT_OPCODE &&
		    (code[i + 1] >> 3 & 7) == INDIRECT_CALL)
			return true;
	return false;
}

/* Does the code at @address push the frame pointer before it does anything else? */
static bool begins_frame(unsigned long address)
{
	static const u8 nop[FTRACE_SITE_SIZE] = { BYTES_NOP5 };
	u8 code[ENDBR_INSN_SIZE + FTRACE_SITE_SIZE + 1];
	const u8 *next = code;

	if (!peek(code, address, sizeof(code)))
		return false;
	next += sprof_landing_pad_size(code);
	if (*next == CALL_INSN_OPCODE || !memcmp(next, nop, sizeof(nop)))
		next += FTRACE_SITE_SIZE;
	return *next == PUSH_RBP;
}

/* Where the return address is, if the code ahead shows there to be no frame; or 0. */
static unsigned long slot_by_code(const struct pt_regs *regs)
{
	static const u8 set_frame[] = { 0x48, 0x89, 0xe5 };
	u8 code[sizeof(set_frame)];

	if (!peek(code, regs->ip, sizeof(code)))
		return 0;
	if (!memcmp(code, set_frame, sizeof(code)))
		return regs->sp + sizeof(long);
	return *code == RET_INSN_OPCODE || begins_frame(regs->ip) ? regs->sp :
								    0;
}

/* The caller of the code at @regs if frame pointers leave it out, or 0. */
static unsigned long hidden_caller(struct unwind_state *state,
				   const struct pt_regs *regs, bool at_entry)
{
	unsigned long slot, caller, callee;

	/* In entry code, the stack pointer can still be one that a user chose. */
	if (!IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER) ||
	    !on_stack(&state->stack_info, (void *)regs->sp, 2 * sizeof(long)))
		return 0;
	slot = at_entry ? regs->sp : slot_by_code(regs);
	caller = READ_ONCE_NOCHECK(*(unsigned long *)(slot ?: regs->sp));
	if (at_entry)
		return caller;
	if (!follows_call(caller, &callee))
		return 0;
	/* In a frame, the top word may be left over from any earlier call. */
	if (slot ||
	    (regs->ip - callee < MAX_LEAF_SIZE && !begins_frame(callee)))
		return caller;
	return 0;
}

/* Is generated code at @address between its prologue and its LEAVE? */
static bool is_within_frame(unsigned long address)
{
	static const u8 prologue[] = { PUSH_RBP, 0x48, 0x89, 0xe5 };
	static const u8 drop_word[] = { 0x48, 0x83, 0xc4, 0x08 };
	u8 code[1 + MAX_PROLOGUE_SIZE];
	unsigned int i;

	if (!peek(code, address - 1, sizeof(code)) ||
	    code[1] == RET_INSN_OPCODE)
		return false;
	if (code[0] == LEAVE &&
	    (code[1] == JMP32_INSN_OPCODE ||
	     !memcmp(code + 1, drop_word, sizeof(drop_word))))
		return false;
	for (i = 0; i + sizeof(prologue) <= sizeof(code); i++)
		if (!memcmp(code + i, prologue, sizeof(prologue)))
			return false;
	return true;
}

/*
 * BPF's code has frame pointers and no ORC data. The unwinder follows them, and reports
 * an error for the guess. It was right if @from had its frame, and led to a call.
 */
static void excuse_guess(struct unwind_state *state, unsigned long from)
{
	unsigned long callee;

	if (IS_ENABLED(CONFIG_UNWINDER_ORC) && unwind_error(state) &&
	    from >= MODULES_VADDR && !unwind_done(state) &&
	    is_within_frame(from) && follows_call(state->ip, &callee))
		state->error = false;
}

static void step(struct unwind_state *state)
{
	bool was_sound = !unwind_error(state);
	unsigned long from = state->ip;

	unwind_next_frame(state);
	if (was_sound)
		excuse_guess(state, from);
}

unsigned int sprof_arch_kernel_stack(struct task_struct *task,
				     struct pt_regs *regs, bool at_entry,
				     u64 *frames, unsigned int max, u32 *flags)
{
	struct unwind_state state;
	unsigned long caller = 0;
	unsigned int nr = 0;

	if (regs && !(regs->flags & X86_EFLAGS_FIXED)) {
		/*
		 * Scheduler events have synthetic registers, which describe
		 * their caller.
		 */
		unwind_start(&state, task, NULL, (unsigned long *)regs->sp);
	} else {
		/* The unwinder starts at the caller. */
		unwind_start(&state, task, regs, NULL);
		if (regs) {
			frames[nr++] = regs->ip;
			excuse_guess(&state, regs->ip);
			caller = hidden_caller(&state, regs, at_entry);
		}
	}
	for (;; step(&state)) {
		struct pt_regs *entry;
		unsigned long address;

		if (caller && nr < max)
			frames[nr++] = caller;
		entry = unwind_get_entry_regs(&state, NULL);
		if (unwind_done(&state) || (entry && user_mode(entry)))
			break;
		address = unwind_get_return_address(&state);
		if (!address || nr == max) {
			*flags |= SPROF_SAMPLE_KERNEL_CUT;
			break;
		}
		/*
		 * Readers subtract 1 from return addresses, and an exception's
		 * PC is exact.
		 */
		frames[nr++] = address + !!entry;
		caller = entry ? hidden_caller(&state, entry, false) : 0;
	}
	if (unwind_error(&state))
		*flags |= SPROF_SAMPLE_KERNEL_CUT;
	return nr;
}
