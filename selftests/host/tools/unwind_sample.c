// SPDX-License-Identifier: GPL-2.0
/*
 * unwind_sample [-r] COMMAND...: stops a program's running threads about every
 * millisecond, and walks their stacks as the module would. Each is printed to
 * standard error as "END OUTERMOST;...;LEAF", where END is one of:
 *
 *   whole
 *   returned  whole, and with -r: the leaf has no FDE, and was single-stepped until
 *             it returned to the caller that the walk had found; for x86-64
 *   guessed   whole, but with a step by frame pointer
 *   cut
 *   differs   libdw, on which eu-stack is built, has another caller for a frame
 *             that it reached by FDEs alone; or the leaf returned elsewhere
 *
 * The program's own standard error goes to standard output.
 */
#include <elfutils/libdwfl.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "elf/x86.h"
#include "host/support/tracee.h"

#define MAX_FRAMES 1024
#define MAX_STEPS 1000
#define MEAN_INTERVAL_US 1000

struct stack {
	uint64_t pcs[MAX_FRAMES];
	size_t count;
};

static pid_t child;
static int exit_status = -1;
static Dwfl *dwfl;
static bool follows_leaves;

static int no_debug_file(Dwfl_Module *module, void **data, const char *name,
			 Dwarf_Addr base, const char *file, const char *link,
			 GElf_Word crc, char **path)
{
	return -1;
}

static bool has_fde(uint64_t pc)
{
	Dwfl_Module *module = dwfl_addrmodule(dwfl, pc);
	g_autofree Dwarf_Frame *frame = NULL;
	Dwarf_Addr bias;
	Dwarf_CFI *cfi = module ? dwfl_module_eh_cfi(module, &bias) : NULL;

	return cfi && !dwarf_cfi_addrframe(cfi, pc - bias, &frame);
}

static int take_frame(Dwfl_Frame *frame, void *data)
{
	struct stack *stack = data;
	Dwarf_Addr pc;
	bool exact;

	if (stack->count == MAX_FRAMES || !dwfl_frame_pc(frame, &pc, &exact) ||
	    !dwfl_addrmodule(dwfl, pc))
		return DWARF_CB_ABORT;
	stack->pcs[stack->count++] = pc;
	return has_fde(pc - !exact) ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static bool libdw_agrees(pid_t thread, const struct stack *ours)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = no_debug_file,
	};
	struct stack theirs = {};

	if (!dwfl || !dwfl_addrmodule(dwfl, ours->pcs[0])) {
		dwfl_end(dwfl);
		dwfl = dwfl_begin(&callbacks);
		dwfl_linux_proc_report(dwfl, child);
		dwfl_report_end(dwfl, NULL, NULL);
		dwfl_linux_proc_attach(dwfl, child, true);
	}
	dwfl_getthread_frames(dwfl, thread, take_frame, &theirs);
	return !memcmp(theirs.pcs, ours->pcs,
		       MIN(theirs.count, ours->count) * sizeof(*ours->pcs));
}

/* Where the thread's innermost function returns to; 0 if it takes too long. */
static uint64_t run_to_return(pid_t thread)
{
	int depth = 0, status;

	for (int i = 0; i < MAX_STEPS && depth >= 0; i++) {
		uint64_t pc = tracee_regs(thread).pc;
		__u64 code[2];
		struct cursor c = cursor_over(code, sizeof(code));
		struct x86_insn insn;

		if (!tracee_peek(&thread, pc, &code[0]) ||
		    !tracee_peek(&thread, pc + 8, &code[1]) ||
		    !x86_decode(&c, pc, &insn) || insn.op == X86_SYSCALL)
			return 0;
		if (ptrace(PTRACE_SINGLESTEP, thread, 0, 0) ||
		    waitpid(thread, &status, __WALL) < 0 ||
		    !WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP)
			errx(1, "-r is for programs that get no signals");
		depth += (insn.op == X86_CALL) - (insn.op == X86_RETURN);
	}
	return depth < 0 ? tracee_regs(thread).pc : 0;
}

static const char *check(pid_t thread, const struct stack *stack,
			 const char *verdict)
{
	uint64_t caller;

	if (!libdw_agrees(thread, stack))
		return "differs";
	if (!follows_leaves || stack->count < 2 || has_fde(stack->pcs[0]))
		return verdict;
	caller = run_to_return(thread);
	if (caller && caller != stack->pcs[1])
		return "differs";
	return caller && !strcmp(verdict, "whole") ? "returned" : verdict;
}

static void prepend_frame(GString *text, const struct tracee_place *place)
{
	g_autofree char *name = *place->function ?
					g_strdup(place->function) :
					g_strdup_printf("%s+%" PRIx64,
							basename(place->path),
							place->address);

	if (text->len)
		g_string_prepend_c(text, ';');
	g_string_prepend(text, name);
}

static void sample(pid_t thread)
{
	g_autoptr(GString) text = g_string_new("");
	struct sprof_regs regs = tracee_regs(thread);
	uint64_t flags = SPROF_FRAME_EXACT;
	int end = SPROF_STEPPED;
	struct stack stack = {};
	const char *verdict = "whole";

	while (end == SPROF_STEPPED && stack.count < MAX_FRAMES) {
		struct tracee_place place;

		if (!tracee_locate(thread, regs.pc - sprof_frame_lag(flags),
				   &place))
			break;
		stack.pcs[stack.count++] = regs.pc;
		prepend_frame(text, &place);
		end = sprof_step(&regs, place.rule, tracee_peek, &thread);
		flags = sprof_caller_flags(place.rule);
		if (place.rule->kind == SPROF_RULE_NONE)
			verdict = "guessed";
	}
	fprintf(stderr, "%s %s\n",
		end == SPROF_END_WHOLE ? check(thread, &stack, verdict) : "cut",
		text->str);
}

static bool is_running(const char *thread)
{
	g_autofree char *path =
		g_strdup_printf("/proc/%d/task/%s/stat", child, thread);
	g_autofree char *line = NULL;

	return g_file_get_contents(path, &line, NULL, NULL) &&
	       strstr(line, ") R ");
}

/* Lets @thread run until it has been sampled once, or has gone. */
static void interrupt(pid_t thread)
{
	int status;

	if (ptrace(PTRACE_SEIZE, thread, 0, 0))
		return;
	ptrace(PTRACE_INTERRUPT, thread, 0, 0);
	if (waitpid(thread, &status, __WALL) < 0)
		return;
	if (WIFSTOPPED(status)) {
		bool signalled = !(status >> 16);

		sample(thread);
		/* That fails if it has been killed, and is then ours to reap. */
		if (!ptrace(PTRACE_DETACH, thread, 0,
			    signalled ? WSTOPSIG(status) : 0) ||
		    waitpid(thread, &status, __WALL) < 0)
			return;
	}
	if (thread == child)
		exit_status = status;
}

static void sample_threads(void)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task", child);
	g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
	const char *name;

	while (threads && (name = g_dir_read_name(threads)))
		if (is_running(name))
			interrupt(atoi(name));
}

int main(int argc, char **argv)
{
	posix_spawn_file_actions_t actions;

	follows_leaves = !g_strcmp0(argv[1], "-r");
	argv += follows_leaves;
	if (!argv[1])
		errx(2, "usage: unwind_sample [-r] COMMAND...");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO,
					 STDERR_FILENO);
	errno = posix_spawnp(&child, argv[1], &actions, NULL, argv + 1,
			     environ);
	if (errno)
		err(1, "cannot run %s", argv[1]);
	posix_spawn_file_actions_destroy(&actions);
	while (exit_status < 0 && !waitpid(child, &exit_status, WNOHANG)) {
		g_usleep(g_random_int_range(0, 2 * MEAN_INTERVAL_US));
		sample_threads();
	}
	dwfl_end(dwfl);
	return exit_status != 0;
}
