// SPDX-License-Identifier: GPL-2.0
/*
 * unwind_trace [-e] COMMAND...: single-steps a program from its first instruction,
 * and notes the registers at each call. Before every instruction, one step by
 * the tables must give those of the newest call that is still open, or say that
 * the stack is whole if there is none.
 * With -e, ld.so runs freely up to the program's entry point.
 *
 * Prints "VERDICT FILE ADDRESS FUNCTION" for each instruction that is "wrong", is
 * "cut" or restores a wrong "register", and at the end "right COUNT".
 */
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/support/tracee.h"

static struct sprof_regs callers[4096];
static size_t nr_callers;
static pid_t child;

#ifdef __x86_64__
#define PC rip
#define LONGEST_CALL 8
#define BREAKPOINT 0xcc
#define BREAKPOINT_MASK 0xffULL

/* A call pushes an address just past itself, and goes somewhere else. */
static bool was_call(const struct sprof_regs *before,
		     const struct sprof_regs *now, __u64 *back)
{
	__u64 sp = now->r[SPROF_REG_SP];

	return sp == before->r[SPROF_REG_SP] - 8 &&
	       tracee_peek(&child, sp, back) &&
	       *back - before->pc - 1 < LONGEST_CALL && *back != now->pc;
}
#else
#define PC pc
#define BREAKPOINT 0xd4200000
#define BREAKPOINT_MASK 0xffffffffULL

/* A call leaves an address just past itself in x30, and goes somewhere else. */
static bool was_call(const struct sprof_regs *before,
		     const struct sprof_regs *now, __u64 *back)
{
	*back = now->r[SPROF_ARM64_LR];
	return *back == before->pc + 4 && *back != now->pc;
}
#endif

static void follow_calls(const struct sprof_regs *before,
			 const struct sprof_regs *now)
{
	__u64 back;

	if (nr_callers && now->pc == callers[nr_callers - 1].pc &&
	    now->r[SPROF_REG_SP] == callers[nr_callers - 1].r[SPROF_REG_SP]) {
		nr_callers--;
	} else if (was_call(before, now, &back)) {
		g_assert(nr_callers < G_N_ELEMENTS(callers));
		callers[nr_callers] = *before;
		callers[nr_callers++].pc = back;
	}
}

static bool lost_or_equal(const struct sprof_regs *got,
			  const struct sprof_regs *want, int reg)
{
	return !sprof_has_reg(got, reg) || got->r[reg] == want->r[reg];
}

/* NULL if the step is right. */
static const char *judge(struct sprof_regs regs, const struct sprof_rule *rule)
{
	const struct sprof_regs *caller =
		&callers[nr_callers ? nr_callers - 1 : 0];
	int result = sprof_step(&regs, rule, tracee_peek, &child);

	if (rule->kind == SPROF_RULE_NONE ||
	    rule->kind == SPROF_RULE_UNSUPPORTED)
		return "cut";
	if (!nr_callers)
		return result == SPROF_END_WHOLE ? NULL : "wrong";
	if (result != SPROF_STEPPED || regs.pc != caller->pc ||
	    !lost_or_equal(&regs, caller, SPROF_REG_SP))
		return "wrong";
	if (!lost_or_equal(&regs, caller, SPROF_REG_FP) ||
	    !lost_or_equal(&regs, caller, SPROF_REG_AUX))
		return "register";
	return NULL;
}

static bool check(const struct sprof_regs *regs)
{
	struct tracee_place place;
	const char *verdict;

	if (!tracee_locate(child, regs->pc, &place))
		errx(1, "no code is mapped at %#llx", regs->pc);
	verdict = judge(*regs, place.rule);
	if (verdict)
		printf("%s %s %" PRIx64 " %s\n", verdict, place.path,
		       place.address, place.function);
	return !verdict;
}

static void run_to_entry(void)
{
	g_autofree char *name = g_strdup_printf("/proc/%d/auxv", child);
	g_autofree Elf64_auxv_t *vector = NULL;
	struct user_regs_struct regs;
	__u64 entry, code;
	size_t i = 0;

	if (!g_file_get_contents(name, (char **)&vector, NULL, NULL))
		errx(1, "cannot read %s", name);
	while (vector[i].a_type != AT_ENTRY)
		i++;
	entry = vector[i].a_un.a_val;
	tracee_peek(&child, entry, &code);
	ptrace(PTRACE_POKEDATA, child, entry,
	       (code & ~BREAKPOINT_MASK) | BREAKPOINT);
	ptrace(PTRACE_CONT, child, 0, 0);
	waitpid(child, NULL, 0);
	ptrace(PTRACE_POKEDATA, child, entry, code);
	tracee_move_regs(child, PTRACE_GETREGSET, &regs);
	regs.PC = entry;
	tracee_move_regs(child, PTRACE_SETREGSET, &regs);
}

int main(int argc, char **argv)
{
	bool from_entry = !g_strcmp0(argv[1], "-e");
	struct sprof_regs before = {};
	size_t right = 0;
	int status;

	argv += from_entry;
	child = fork();
	if (!child) {
		if (!ptrace(PTRACE_TRACEME, 0, 0, 0))
			execvp(argv[1], argv + 1);
		err(1, "cannot trace %s", argv[1]);
	}
	while (waitpid(child, &status, 0) > 0 && WIFSTOPPED(status)) {
		struct sprof_regs now;

		if (WSTOPSIG(status) != SIGTRAP)
			errx(1, "it got signal %d", WSTOPSIG(status));
		if (from_entry && !before.pc)
			run_to_entry();
		now = tracee_regs(child);
		follow_calls(&before, &now);
		right += check(&now);
		before = now;
		ptrace(PTRACE_SINGLESTEP, child, 0, 0);
	}
	printf("right %zu\n", right);
	return status != 0;
}
