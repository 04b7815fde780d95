// SPDX-License-Identifier: GPL-2.0
#include <linux/audit.h>
#include <linux/futex.h>
#include <linux/sched/task_stack.h>
#include <linux/unistd.h>
#include <asm/syscall.h>

#include "compat.h"
#include "source/futex.h"

/* A worker has the registers of the call in which its creator happened to be. */
#define MAKES_NO_CALLS (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER | PF_EXITING)

/* 32-bit x86 and Arm have the same numbers. */
#define COMPAT_RESTART_SYSCALL 0
#define COMPAT_FUTEX 240
#define COMPAT_FUTEX_TIME64 422

enum {
	ARG_ADDRESS,
	ARG_OP,
	ARG_VALUE,
	ARG_BITSET = 5,
	NR_ARGS
};

/*
 * restart_syscall() leaves the first call's arguments in the registers. The function
 * that it resumes is private, so a futex wait is known by the arguments that it saved.
 */
static bool resumes_futex(const struct restart_block *block,
			  const unsigned long *args)
{
	u32 command = args[ARG_OP] & FUTEX_CMD_MASK;
	u32 bitset = command == FUTEX_WAIT ? FUTEX_BITSET_MATCH_ANY :
					     args[ARG_BITSET];

	return (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) &&
	       (unsigned long)block->futex.uaddr == args[ARG_ADDRESS] &&
	       block->futex.val == (u32)args[ARG_VALUE] &&
	       block->futex.bitset == bitset;
}

void sprof_describe_futex(struct sprof_wait *record, struct task_struct *task)
{
	bool native = syscall_get_arch(task) & __AUDIT_ARCH_64BIT;
	struct pt_regs *regs = task_pt_regs(task);
	int number = syscall_get_nr(task, regs);
	unsigned long args[NR_ARGS];
	bool direct, restarted;

	direct = native ? number == __NR_futex :
			  number == COMPAT_FUTEX ||
				  number == COMPAT_FUTEX_TIME64;
	restarted = number ==
		    (native ? __NR_restart_syscall : COMPAT_RESTART_SYSCALL);
	if ((!direct && !restarted) || task->flags & MAKES_NO_CALLS)
		return;
	syscall_get_arguments(task, regs, args);
	if (restarted && !resumes_futex(&task->restart_block, args))
		return;
	record->flags |= SPROF_WAIT_FUTEX;
	record->futex_address = args[ARG_ADDRESS];
	record->futex_op = args[ARG_OP];
	record->futex_value = args[ARG_VALUE];
}
