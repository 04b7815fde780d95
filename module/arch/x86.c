// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/unistd.h>
#include <asm/ibt.h>
#include <asm/nops.h>
#include <asm/unwind.h>
#include <sprof/unwind.h>

#include "arch/arch.h"

unsigned int sprof_arch_kernel_stack(struct task_struct *task,
				     struct pt_regs *regs, u64 *frames,
				     unsigned int max, u32 *flags)
{
	struct unwind_state state;
	unsigned int nr = 0;

	if (regs && !(regs->flags & X86_EFLAGS_FIXED)) {
		/* The scheduler's events make registers up, for their caller. */
		unwind_start(&state, task, NULL, (unsigned long *)regs->sp);
	} else {
		/* The unwinder starts at the caller. */
		if (regs)
			frames[nr++] = regs->ip;
		unwind_start(&state, task, regs, NULL);
	}
	for (; !unwind_done(&state); unwind_next_frame(&state)) {
		struct pt_regs *entry = unwind_get_entry_regs(&state, NULL);
		unsigned long address;

		if (entry && user_mode(entry))
			break;
		address = unwind_get_return_address(&state);
		if (!address || nr == max) {
			*flags |= SPROF_SAMPLE_KERNEL_CUT;
			break;
		}
		/* Readers look one byte back, which an exception's PC defies. */
		frames[nr++] = address + !!entry;
	}
	if (unwind_error(&state))
		*flags |= SPROF_SAMPLE_KERNEL_CUT;
	return nr;
}

/* The child of a clone() has its parent's PC, but perhaps a stack of its own. */
static bool is_newborn(const struct pt_regs *user, struct task_struct *task)
{
	if (user->ax)
		return false;
	if (user->orig_ax == __NR_clone)
		return user->si;
	return user->orig_ax == __NR_clone3 &&
	       (get_nr_threads(task) > 1 || task->vfork_done);
}

enum sprof_entry sprof_arch_user_regs(struct pt_regs *user,
				      struct task_struct *task,
				      struct sprof_regs *regs)
{
	u64 *r = regs->r;

	regs->pc = user->ip;
	if (!user_64bit_mode(user)) {
		regs->flags = SPROF_REGS_COMPAT;
		regs->valid = BIT(SPROF_REG_SP) | BIT(SPROF_REG_FP);
		r[SPROF_REG_SP] = (u32)user->sp;
		r[SPROF_REG_FP] = (u32)user->bp;
		return SPROF_ENTRY_INTERRUPT;
	}

	regs->flags = 0;
	regs->valid = GENMASK(15, 0);
	r[0] = user->ax;
	r[1] = user->dx;
	r[2] = user->cx;
	r[3] = user->bx;
	r[4] = user->si;
	r[5] = user->di;
	r[6] = user->bp;
	r[7] = user->sp;
	r[8] = user->r8;
	r[9] = user->r9;
	r[10] = user->r10;
	r[11] = user->r11;
	r[12] = user->r12;
	r[13] = user->r13;
	r[14] = user->r14;
	r[15] = user->r15;

	/* SYSCALL leaves the PC in rcx; a signal or an exec then moves it. */
	if ((long)user->orig_ax < 0 || user->cx != user->ip)
		return SPROF_ENTRY_INTERRUPT;
	return is_newborn(user, task) ? SPROF_ENTRY_BIRTH : SPROF_ENTRY_SYSCALL;
}

unsigned long sprof_arch_thread_pointer(const struct task_struct *task)
{
	return task->thread.fsbase;
}

u64 sprof_arch_space(const struct mm_struct *mm)
{
	return mm->context.ctx_id;
}

bool sprof_arch_is_vdso(const struct vm_area_struct *vma)
{
	const mm_context_t *context = &vma->vm_mm->context;

	/* The 32-bit images are always mapped below 4 GiB. */
	return vma->vm_start == (unsigned long)context->vdso &&
	       vma->vm_start > U32_MAX;
}

/* Trampolines are checked as they are rewritten; the trap's handler uses thunks. */
static bool is_glue(const char *name)
{
	return str_has_prefix(name, "__SCT__") ||
	       str_has_prefix(name, "__x86_indirect_") ||
	       strstr(name, "_return_thunk") || strstr(name, "_untrain_ret") ||
	       strstr(name, "_safe_ret");
}

/* A module's last function takes in the zeros up to a page that is not there. */
static bool ends_in_the_void(const struct sprof_ksym *where)
{
	const u8 *end = (const u8 *)(where->start + where->length);
	u8 byte;

	return copy_from_kernel_nofault(&byte, end, 1) &&
	       (copy_from_kernel_nofault(&byte, end - 1, 1) || !byte);
}

static bool is_idle_ftrace_site(const struct sprof_ksym *where)
{
	static const u8 endbr[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	static const u8 sealed[] = { 0x66, 0x0f, 0x1f, 0x00 };
	static const u8 nop[] = { BYTES_NOP5 };
	unsigned int pad = ENDBR_INSN_SIZE;
	u8 code[ENDBR_INSN_SIZE + sizeof(nop)];

	if (copy_from_kernel_nofault(code, (void *)where->start, sizeof(code)))
		return false;
	if (!memcmp(code, nop, sizeof(nop)))
		pad = 0;
	else if (memcmp(code, endbr, sizeof(endbr)) &&
		 memcmp(code, sealed, sizeof(sealed)))
		return false;
	/* A probe on a landing pad is moved past it. */
	if (where->address - where->start > pad)
		return false;
	return !memcmp(code + pad, nop, sizeof(nop));
}

/*
 * Except at ftrace's site, registering a probe decodes all of its function. If the
 * zeros end in half an instruction, that reads on into the missing page.
 */
bool sprof_arch_kprobe_is_safe(const struct sprof_ksym *where)
{
	return !is_glue(where->name) &&
	       (!ends_in_the_void(where) || is_idle_ftrace_site(where));
}
