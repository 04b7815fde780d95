/* SPDX-License-Identifier: GPL-2.0 */
/* The registers, memory and code of a process that is stopped under ptrace. */
#ifndef SUPPORT_TRACEE_H
#define SUPPORT_TRACEE_H

#include <sys/types.h>
#include <sys/user.h>

#include "digest/digest.h"

struct tracee_place {
	const char *path; /* "" for generated code */
	uint64_t address; /* as the file's headers give it */
	const char *function; /* "" if it has no name */
	const struct sprof_rule *rule;
};

/* A sprof_read_fn, where @thread points to a pid_t. */
bool tracee_peek(void *thread, __u64 address, __u64 *value);

/* @request is PTRACE_GETREGSET or PTRACE_SETREGSET. Exits if that fails. */
void tracee_move_regs(pid_t thread, int request, struct user_regs_struct *regs);
struct sprof_regs tracee_regs(pid_t thread);

/* False if no code is at @pc. Mappings are assumed never to go away. */
bool tracee_locate(pid_t thread, uint64_t pc, struct tracee_place *place);

#endif
