/* SPDX-License-Identifier: GPL-2.0 */
/* What each architecture provides. All of it runs in any context. */
#ifndef SPROF_ARCH_H
#define SPROF_ARCH_H

#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/sprof.h>

/* Bytes below the stack pointer that a function may use, at most. */
#define SPROF_RED_ZONE 128

/* The frame pointer, in a struct sigcontext. */
#ifdef CONFIG_X86
#define SPROF_SIGCONTEXT_FP bp
#else
#define SPROF_SIGCONTEXT_FP regs[29]
#endif

/* How a thread left user mode. */
enum sprof_entry {
	SPROF_ENTRY_INTERRUPT, /* before the instruction at the PC */
	SPROF_ENTRY_SYSCALL, /* in the instruction before the PC */
	SPROF_ENTRY_BIRTH, /* a new thread that has not run, with an empty stack */
};

/*
 * Walks from @regs or, without them, from where @task was switched out; the
 * caller then keeps it from running. With @at_entry, @regs are known to be at the
 * start of a function. Returns the number of frames, and adds SPROF_SAMPLE_KERNEL_CUT
 * to @flags if they are not all.
 */
unsigned int sprof_arch_kernel_stack(struct task_struct *task,
				     struct pt_regs *regs, bool at_entry,
				     u64 *frames, unsigned int max, u32 *flags);

/* Converts the saved @user registers of @task. */
enum sprof_entry sprof_arch_user_regs(struct pt_regs *user,
				      struct task_struct *task,
				      struct sprof_regs *regs);

/* Thread libraries put this just above a thread's stack. */
unsigned long sprof_arch_thread_pointer(const struct task_struct *task);

/* A number that no other address space has had since boot. It may change. */
u64 sprof_arch_space(const struct mm_struct *mm);

/* Is it the vDSO that a native process, such as the recorder, has too? */
bool sprof_arch_is_vdso(const struct vm_area_struct *vma);

/* False where the kernel would accept a kprobe, and could crash of it. */
bool sprof_arch_kprobe_is_safe(const struct sprof_ksym *where);

#endif
