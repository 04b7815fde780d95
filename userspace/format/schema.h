/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a profile holds. Rows of the dictionaries (objects, functions, frames,
 * stacks, threads) are numbered from 1 within a segment, and 0 means none.
 * Times are nanoseconds since the recording began. Strings are bytes as the
 * profiled program spelled them. All constants here are stored in files.
 */
#ifndef FORMAT_SCHEMA_H
#define FORMAT_SCHEMA_H

#include <stdint.h>
#include <string.h>

/* The events of a call profile, and their source. */
#define PROF_EVENT_TIME "time"
#define PROF_EVENT_CALLS "calls"
#define PROF_SOURCE_HOOKS "hooks"

enum prof_object_kind {
	PROF_OBJECT_FILE,
	PROF_OBJECT_VDSO,
	PROF_OBJECT_ANON, /* code with no file; addresses are the process's */
	PROF_OBJECT_KERNEL, /* addresses are offsets into the function */
	PROF_OBJECT_KMOD, /* likewise; @path is the module's name */
	/* A source file of interpreted code. Addresses are lines, or 0 if unknown. */
	PROF_OBJECT_SCRIPT,
};

#define PROF_OBJECT_SYMTAB (1U << 0) /* more than the exported names */
#define PROF_OBJECT_UNWIND (1U << 1) /* has unwind data */
#define PROF_OBJECT_DELETED (1U << 2) /* already unlinked when recorded */
/* It could not be read (@problem says why): addresses are file offsets. */
#define PROF_OBJECT_UNREAD (1U << 3)
/* With UNWIND: the rules for 5% of its code or more come from the instructions. */
#define PROF_OBJECT_INFERRED (1U << 4)
#define PROF_OBJECT_UNFINISHED (1U << 5) /* and a limit stopped that early */
#define PROF_OBJECT_INTERPRETER \
	(1U << 6) /* it has CPython, whose frames were walked */

struct prof_object {
	uint32_t kind;
	uint32_t flags;
	const char *path;
	const char *build_id; /* lower-case hex, or "" */
	const char *problem; /* or "" */
	uint64_t size; /* with @mtime, tells builds apart that have no ID */
	uint64_t mtime; /* nanoseconds since 1970 */
	uint32_t pid; /* of an ANON object */
	const char *ticket; /* names the recorder's copy, if it kept one */
};

struct prof_function {
	uint32_t object;
	uint32_t size;
	uint64_t start; /* 0 in the kernel and its modules */
	const char *name; /* not demangled; "" if only its bounds are known */
	const char *file; /* of a static function, as its symbol table has it */
	const char *folded; /* other functions with this very code, one a line */
	uint32_t slot; /* in the kernel: prof_slot(), or 0 */
};

/*
 * Tells apart kernel functions of one name and size. The kernel and its modules
 * move by whole pages, so this gives no address away, and is the same on every
 * boot. A BPF program lands anywhere, and has its checksum in its name.
 */
static inline uint32_t prof_slot(const char *name, uint64_t start)
{
	return strncmp(name, "bpf_", 4) ? start % 4096 + 1 : 0;
}

#define PROF_FRAME_RETURN (1U << 0) /* the code is the byte before @address */
#define PROF_FRAME_GUESSED (1U << 1) /* reached by a frame pointer */
#define PROF_FRAME_SIGNAL (1U << 2) /* a signal trampoline */

struct prof_frame {
	uint32_t object;
	uint32_t function;
	uint64_t address; /* ELF virtual, unless the object says otherwise */
	uint32_t flags;
};

/* A stack is its leaf and the rest: user frames first, kernel frames below. */
struct prof_stack {
	uint32_t parent;
	uint32_t frame;
};

/* A thread gets another row when it, or its process, changes name or cgroup. */
struct prof_thread {
	uint32_t pid;
	uint32_t tid;
	uint64_t born; /* with @pid, identifies the process on its host */
	const char *name;
	const char *process;
	const char *cgroup; /* from the root of version 2's hierarchy; or "" */
	/*
	 * Of its process, without the program's name; or "". Unless the description has
	 * "args", this is only one argument that is plainly a file name.
	 */
	const char *args;
};

/* @creator made @thread at @time. Each segment that has the thread may say so again. */
struct prof_birth {
	uint64_t time;
	uint32_t thread;
	uint32_t creator;
};

/* How the user stack ended. Anything after NONE, known or not, is a cut. */
enum prof_end {
	PROF_END_WHOLE,
	PROF_END_NONE, /* no user context: neither whole nor cut */
	PROF_END_DEPTH,
	PROF_END_NO_RULE,
	PROF_END_UNSUPPORTED,
	PROF_END_UNREADABLE,
	PROF_END_BAD_FRAME,
	PROF_END_NO_TABLE,
	PROF_END_NO_MAPS,
	PROF_END_COMPAT,
	PROF_END_MOVED, /* the thread ran on before its stack was read */
	PROF_END_ENTRY, /* it came amid a kernel entry, exit or switch */
	PROF_END_COPY, /* it goes on past perf's copy of it */
	PROF_END_CHAIN, /* perf followed only frame pointers, and they ran out */
	PROF_END_ABSENT, /* perf took no call stack */
	PROF_END_INTERPRETED, /* some interpreted frames could not be read */
};

#define PROF_SAMPLE_KERNEL (1U << 0) /* in kernel mode */
#define PROF_SAMPLE_SOFTIRQ (1U << 1)
#define PROF_SAMPLE_KERNEL_CUT (1U << 2) /* the kernel stack is not whole */
#define PROF_SAMPLE_OLD_MAPS \
	(1U << 3) /* mappings of a moment earlier or later */
#define PROF_SAMPLE_FROM_COPY (1U << 4) /* the recorder finished the walk */
#define PROF_SAMPLE_WOKEN_BY_IRQ (1U << 5) /* an interrupt ended the wait */
#define PROF_SAMPLE_IRQS_OFF (1U << 6) /* the code had interrupts off */
#define PROF_SAMPLE_GUEST \
	(1U << 7) /* in a virtual machine, not in kernel mode */
#define PROF_SAMPLE_TIMEOUT (1U << 8) /* that interrupt was a timer's */
/*
 * The row has no weight or span. The thread began this wait at @time, or before the file
 * did, and is in it until a later row of that thread says otherwise or the file ends.
 */
#define PROF_SAMPLE_OPEN (1U << 9)
#define PROF_SAMPLE_UNFINISHED \
	(1U << 10) /* it outlasted @time, or a signal cut it short */
#define PROF_SAMPLE_CONTINUED (1U << 11) /* it began before this row's span */
#define PROF_SAMPLE_WAKER_EXITED (1U << 12) /* the waker did it by ending */
/* What the arguments of futex(2) suggest. A function's name is better evidence. */
#define PROF_SAMPLE_FUTEX_MUTEX (1U << 13)
#define PROF_SAMPLE_FUTEX_JOIN (1U << 14)
/* The futex is part of CPython's global lock, and the waker is the thread that held that. */
#define PROF_SAMPLE_GIL (1U << 16)

/* The event that counts the cycles spent waiting for memory. */
#define PROF_EVENT_STALLS "memory-stalls"

enum prof_state {
	PROF_STATE_RUNNING,
	PROF_STATE_RUNNABLE, /* waiting for a CPU */
	PROF_STATE_BLOCKED,
};

/* What a thread waited for. Readers take a cause they do not know as OTHER. */
enum prof_cause {
	PROF_CAUSE_NONE,
	PROF_CAUSE_RUNQUEUE,
	PROF_CAUSE_FILE,
	PROF_CAUSE_NETWORK,
	PROF_CAUSE_LOCK,
	PROF_CAUSE_PIPE,
	PROF_CAUSE_CHILD,
	PROF_CAUSE_SLEEP,
	PROF_CAUSE_POLL,
	PROF_CAUSE_PAGING,
	PROF_CAUSE_OTHER,
	PROF_CAUSE_THROTTLED, /* runnable, but its cgroup's CPU quota was used up */
	PROF_CAUSE_UNKNOWN, /* blocked, with no kernel stack to judge by */
	PROF_CAUSE_LIMIT, /* not stored; a new cause goes before it */
};

/*
 * Samples are stored only roughly in time order. A wait covers @time - @span to
 * @time; its weight is the time that it stands for, spread evenly over that.
 */
struct prof_sample {
	uint64_t time;
	uint64_t weight; /* in the event's unit */
	uint32_t stack;
	uint32_t thread;
	uint32_t cpu;
	uint32_t event; /* index into the description's "events" */
	uint32_t flags;
	uint32_t end;
	uint32_t state;
	uint32_t cause;
	uint64_t span;
	uint32_t waker; /* the thread that ended the wait */
};

/* What one event counted on one CPU from @since to @time. */
struct prof_tally {
	uint64_t since;
	uint64_t time;
	uint32_t cpu;
	uint32_t event;
	uint64_t taken; /* kept or lost; idle ticks are apart */
	uint64_t lost;
	uint64_t lost_weight;
	uint64_t idle;
	uint64_t idle_weight;
	uint64_t late; /* ticks that went into another's weight */
	uint64_t slowed; /* ticks at a lowered rate */
	uint64_t cost; /* nanoseconds spent sampling */
	uint64_t waits_taken; /* kept or lost; of the above, only @cost has waits */
	uint64_t waits_lost;
	uint64_t waits_lost_weight;
	uint64_t unsampled; /* weight that no sample stands for, nor lost one */
	uint64_t throttled; /* times that the kernel paused the counter */
	uint64_t wait_shift; /* doublings of the waits' period by back-off, at most */
};

enum prof_note_kind {
	PROF_NOTE_WARNING, /* something that every reader should be told */
	PROF_NOTE_END, /* why the recording ended; @time is its duration */
	PROF_NOTE_MARK, /* the user's label for the moment @time */
};

struct prof_note {
	uint64_t time;
	uint32_t kind;
	const char *text;
};

/*
 * Generated code, which names the frames in its process's ANON objects, in any
 * segment of the recording. Of the rows that hold a frame's address and have
 * come by the sample's time, that of the highest rank applies.
 */
struct prof_code {
	uint32_t pid;
	uint64_t born;
	uint64_t start;
	uint64_t size;
	uint64_t rank; /* rows of one process and rank are the same row */
	uint64_t since;
	uint64_t settled; /* unless 0, @since is a guess; it had come by this time */
	const char *name; /* "": whatever was there has gone */
	const char *lines; /* its source lines, or ""; see load/jit_functions.c */
};

/*
 * A kernel function whose basic blocks were probed. What the compiler moved out of
 * it, NAME.cold, is a symbol of its own and so has a row of its own.
 */
struct prof_covered {
	uint32_t function;
	uint32_t owner; /* of a cold part: the covered function that it is from */
	uint32_t namesakes; /* other functions of this name in the object */
	uint32_t rank; /* how many of those lie before it */
};

/* Of all that is said of a block, in any segment or recording, the highest holds. */
enum prof_block_state {
	PROF_BLOCK_NOT_RUN,
	PROF_BLOCK_UNKNOWN,
	PROF_BLOCK_RUN,
};

/* Why a block is unknown. Readers must allow for other reasons. */
enum prof_doubt {
	PROF_DOUBT_NONE,
	PROF_DOUBT_REFUSED, /* the kernel allows no probe there */
	PROF_DOUBT_MISSED, /* it may have run when its probe could not tell */
	PROF_DOUBT_UNLOADED, /* its module went, and may have come back unprobed */
	PROF_DOUBT_UNDECODED, /* its code, or the ways into it, could not be read */
};

/* A block is known by @covered and @offset, and gets a row for each new state. */
struct prof_basic_block {
	uint32_t covered;
	uint32_t offset;
	uint32_t size;
	uint32_t state;
	uint32_t doubt;
};

#define PROF_INSTRUCTION_JUMP (1U << 0)
#define PROF_INSTRUCTION_CALL (1U << 1)
#define PROF_INSTRUCTION_WITHIN (1U << 2) /* it jumps to @target_offset */

/* An instruction of a covered function, as it stood in the running kernel. */
struct prof_instruction {
	uint32_t covered;
	uint32_t offset;
	uint32_t size;
	uint32_t flags;
	const char *mnemonic; /* ".byte" if it could not be decoded */
	const char *operands; /* without the target of a direct jump or call */
	const char *target; /* the symbol that it goes to or uses; or "" */
	uint64_t target_offset; /* from that, or from its own function's start */
};

#endif
