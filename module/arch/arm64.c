// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <linux/unistd.h>
#include <sprof/arm64.h>
#include <sprof/unwind.h>

#include "arch/arch.h"

/* How many instructions may be read to learn whether a function has a record. */
#define MAX_LOOKAHEAD 128

/* What x29 points at. The kernel always keeps these. */
struct record {
	unsigned long fp;
	unsigned long lr;
};

static bool read_instruction(unsigned long address, u32 *insn)
{
	__le32 bytes;

	if (copy_from_kernel_nofault(&bytes, (void *)address, sizeof(bytes)))
		return false;
	*insn = le32_to_cpu(bytes);
	return true;
}

/*
 * A leaf has no frame record, nor has any function at its very start and end:
 * x29 is then the caller's, and only the link register tells who that is. The
 * code ahead shows which it is, by what it first does with either register.
 */
static bool lacks_record(unsigned long pc)
{
	unsigned int i;
	u32 insn;

	for (i = 0; i < MAX_LOOKAHEAD && read_instruction(pc, &insn); i++) {
		if (a64_is_return(insn) || a64_sets_fp_from_sp(insn))
			return true;
		if (a64_is_call(insn) || a64_loads_record(insn) ||
		    a64_leaves_by_register(insn))
			return false;
		/* Halfway through, this may be a loop: look for its way out. */
		if (a64_is_jump(insn) ||
		    (a64_is_conditional(insn) && i > MAX_LOOKAHEAD / 2 &&
		     a64_displacement(insn) > 0))
			pc += a64_displacement(insn);
		else
			pc += A64_INSN_SIZE;
	}
	return false;
}

/* The caller of the code at @regs if its frame records leave it out, or 0. */
static unsigned long hidden_caller(const struct pt_regs *regs)
{
	unsigned long lr = sprof_code_address(regs->regs[SPROF_ARM64_LR]);
	u32 insn;

	if (lacks_record(regs->pc) &&
	    read_instruction(lr - A64_INSN_SIZE, &insn) && a64_is_call(insn))
		return lr;
	return 0;
}

/* On the task's stack, or on the interrupt stack above this very function. */
static bool on_stack(struct task_struct *task, const void *start, size_t size)
{
	unsigned long address = (unsigned long)start, low, high;

	low = (unsigned long)task_stack_page(task);
	high = low + THREAD_SIZE;
	if (address - low >= THREAD_SIZE && task == current) {
		low = current_stack_pointer;
		high = ALIGN(low, IRQ_STACK_SIZE);
	}
	return IS_ALIGNED(address, sizeof(long)) && address >= low &&
	       address <= high - size;
}

/*
 * An exception links in a record that is part of its saved registers. It repeats
 * their x29 and PC or, in later kernels, is zero.
 */
static __no_sanitize_address const struct pt_regs *
exception_at(struct task_struct *task, const struct record *record)
{
	const struct pt_regs *regs =
		(const void *)record - offsetof(struct pt_regs, stackframe);

	if (!on_stack(task, regs, sizeof(*regs)))
		return NULL;
	if (!record->fp && !record->lr)
		return regs;
	return record->fp == regs->regs[SPROF_ARM64_FP] &&
			       record->lr == regs->pc ?
		       regs :
		       NULL;
}

/* Scheduler events have synthetic registers, whose PC is the record's caller. */
static bool __no_sanitize_address is_synthetic(struct task_struct *task,
					       const struct pt_regs *regs,
					       const struct record *record)
{
	return regs->pstate == PSR_MODE_EL1h &&
	       on_stack(task, record, sizeof(*record)) &&
	       sprof_code_address(record->lr) == regs->pc;
}

unsigned int __no_sanitize_address sprof_arch_kernel_stack(
	struct task_struct *task, struct pt_regs *regs, bool at_entry,
	u64 *frames, unsigned int max, u32 *flags)
{
	const void *last = &task_pt_regs(task)->stackframe;
	const struct pt_regs *entry = regs;
	const struct record *record;
	unsigned int nr = 0;

	record = (void *)(regs ? frame_pointer(regs) : thread_saved_fp(task));
	if (regs && is_synthetic(task, regs, record))
		entry = NULL;
	else
		frames[nr++] = regs ? regs->pc :
				      sprof_code_address(thread_saved_pc(task));
	for (;;) {
		unsigned long caller = entry ? hidden_caller(entry) : 0;

		if (caller && nr < max)
			frames[nr++] = caller;
		if (record == last)
			return nr;
		if (nr == max || !on_stack(task, record, sizeof(*record)))
			break;
		entry = exception_at(task, record);
		if (entry) {
			/*
			 * Readers subtract 1 from return addresses, and this PC
			 * is exact.
			 */
			frames[nr++] = entry->pc + 1;
			record = (void *)entry->regs[SPROF_ARM64_FP];
		} else {
			frames[nr++] = sprof_code_address(record->lr);
			record = (void *)record->fp;
		}
	}
	*flags |= SPROF_SAMPLE_KERNEL_CUT;
	return nr;
}

/* The child of a clone() has its parent's PC, but perhaps a stack of its own. */
static bool is_newborn(const struct pt_regs *user, struct task_struct *task)
{
	if (user->regs[0])
		return false;
	if (user->syscallno == __NR_clone)
		return user->regs[1];
	return user->syscallno == __NR_clone3 &&
	       (get_nr_threads(task) > 1 || task->vfork_done);
}

enum sprof_entry sprof_arch_user_regs(struct pt_regs *user,
				      struct task_struct *task,
				      struct sprof_regs *regs)
{
	regs->pc = user->pc;
	regs->r[SPROF_REG_SP] = user_stack_pointer(user);
	/* 32-bit Arm has several kinds of frame record, and none is marked. */
	if (compat_user_mode(user)) {
		regs->flags = SPROF_REGS_COMPAT;
		regs->valid = BIT(SPROF_REG_SP);
		return SPROF_ENTRY_INTERRUPT;
	}

	regs->flags = 0;
	regs->valid = U32_MAX;
	memcpy(regs->r, user->regs, sizeof(user->regs));

	/* The call's number stays in x8, unless an exec has moved the PC. */
	if (!in_syscall(user) || (s32)user->regs[8] != user->syscallno)
		return SPROF_ENTRY_INTERRUPT;
	return is_newborn(user, task) ? SPROF_ENTRY_BIRTH : SPROF_ENTRY_SYSCALL;
}

unsigned long sprof_arch_thread_pointer(const struct task_struct *task)
{
	/* A thread sets it by itself, and the kernel finds out at a switch. */
	return task == current ? read_sysreg(tpidr_el0) :
				 task->thread.uw.tp_value;
}

/* An ASID and its generation, within which no ASID is given out twice. */
u64 sprof_arch_space(const struct mm_struct *mm)
{
	return atomic64_read(&mm->context.id);
}

bool sprof_arch_is_vdso(const struct vm_area_struct *vma)
{
	/* The 32-bit image is always mapped below 4 GiB. */
	return vma->vm_start == (unsigned long)vma->vm_mm->context.vdso &&
	       vma->vm_start > U32_MAX;
}

bool sprof_arch_kprobe_is_safe(const struct sprof_ksym *where)
{
	return true;
}
