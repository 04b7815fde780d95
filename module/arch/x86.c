// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>
#include <linux/unistd.h>
#include <asm/cpufeature.h>
#include <asm/ibt.h>
#include <asm/nops.h>
#include <asm/sigframe.h>
#include <asm/trapnr.h>
#include <sprof/unwind.h>

#include "arch/arch.h"
#include "arch/x86.h"
#include "compat.h"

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

/* Has the kernel moved the PC of a thread that made a system call? */
static bool is_redirected(const struct pt_regs *user)
{
	/* A signal handler's arguments point into the frame on top of the stack. */
	if (user->dx == user->sp + offsetof(struct rt_sigframe, uc) &&
	    user->si == user->sp + offsetof(struct rt_sigframe, info))
		return true;
	/* An exec has cleared the path's address, with the other registers. */
	if (user->orig_ax == __NR_execve || user->orig_ax == __NR_execveat)
		return !user->di && !user->si;
	/* A call that is to be restarted has its number back. */
	return user->ax == user->orig_ax;
}

/* SYSCALL leaves the PC in rcx, so any later move shows; but not under FRED. */
static bool is_after_syscall(const struct pt_regs *user)
{
	if ((long)user->orig_ax < 0)
		return false;
	if (sprof_uses_fred())
		return sprof_fred_saw_syscall(user) && !is_redirected(user);
	return user->cx == user->ip;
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

	if (!is_after_syscall(user))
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
static bool is_thunk(const char *name)
{
	return str_has_prefix(name, "__SCT__") ||
	       str_has_prefix(name, "__x86_indirect_") ||
	       strstr(name, "_return_thunk") || strstr(name, "_untrain_ret") ||
	       strstr(name, "_safe_ret");
}

/* A module's last function includes the zero padding up to an unmapped page. */
static bool ends_at_unmapped_page(const struct sprof_ksym *where)
{
	const u8 *end = (const u8 *)(where->start + where->length);
	u8 byte;

	return copy_from_kernel_nofault(&byte, end, 1) &&
	       (copy_from_kernel_nofault(&byte, end - 1, 1) || !byte);
}

static bool is_idle_ftrace_site(const struct sprof_ksym *where)
{
	static const u8 nop[] = { BYTES_NOP5 };
	u8 code[ENDBR_INSN_SIZE + sizeof(nop)];
	unsigned int pad;

	if (copy_from_kernel_nofault(code, (void *)where->start, sizeof(code)))
		return false;
	pad = sprof_landing_pad_size(code);
	/* A probe on a landing pad is moved past it. */
	return where->address - where->start <= pad &&
	       !memcmp(code + pad, nop, sizeof(nop));
}

/*
 * Except at ftrace's site, registering a probe decodes all of its function. If the
 * zeros end in half an instruction, that reads on into the missing page.
 */
bool sprof_arch_kprobe_is_safe(const struct sprof_ksym *where)
{
	return !is_thunk(where->name) &&
	       (!ends_at_unmapped_page(where) || is_idle_ftrace_site(where));
}
