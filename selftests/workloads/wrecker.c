// SPDX-License-Identifier: GPL-2.0
/*
 * wrecker [SECONDS [ROUNDS [ROOM]]]: under each name in wrecks[], computes and makes system
 * calls for that long with a stack that no walk can finish. One stack pointer is ROOM bytes
 * below the end of user memory. Fails if a page that it has never touched is in memory
 * afterwards.
 */
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

/* A cross compiler lacks it. */
#if __has_include(<sys/sdt.h>)
#include <sys/sdt.h>
#else
#define STAP_PROBE(provider, name)
#endif

#define TEXT(number) #number
#define NUMBER(name) TEXT(name)

#ifdef __aarch64__
#define SP "sp"
#define FP "x29"
#define RA "x30"
#define BODY                                                                            \
	"mov x9, sp; mvn x9, x9; mov x10, x29; mov x11, x30; mov sp, x0; mov x29, x1\n" \
	"mov x30, x2; mov x12, 20\n"                                                    \
	"1: mov x13, 20000; 2: subs x13, x13, 1; b.ne 2b\n"                             \
	"mov x8, " NUMBER(                                                              \
		SYS_sched_yield) "; svc 0\n"                                            \
				 "subs x12, x12, 1; b.ne 1b\n"                          \
				 "mvn x9, x9; mov sp, x9; mov x29, x10; mov x30, x11; ret\n"
#else
#define SP "rsp"
#define FP "rbp"
#define RA "rip"
#define BODY                                                      \
	"mov %rsp, %r8; not %r8; mov %rbp, %r9; mov %rdi, %rsp\n" \
	"mov %rsi, %rbp; mov $20, %r10\n"                         \
	"1: mov $20000, %eax; 2: dec %eax; jnz 2b\n"              \
	"mov $" NUMBER(                                           \
		SYS_sched_yield) ", %eax; syscall\n"              \
				 "dec %r10; jnz 1b\n"             \
				 "not %r8; mov %r8, %rsp; mov %r9, %rbp; ret\n"
#endif

/*
 * Runs a while with that stack pointer, frame pointer and link register. The true
 * stack pointer is kept inverted, so that no rule can be inferred from it.
 */
typedef void wreck_fn(uintptr_t sp, uintptr_t fp, uintptr_t lr);

#define FUNCTION(name, before, after)                                    \
	asm(".pushsection .text; .type " #name ", @function\n" #name     \
	    ":\n" before "\n" BODY after "\n.size " #name ", . - " #name \
	    "; .popsection")
#define DESCRIBED(name, cfi) \
	FUNCTION(name, ".cfi_startproc; " cfi, ".cfi_endproc")

wreck_fn undescribed, by_sp, by_fp, says_signal, says_empty, says_huge,
	says_below, says_endless, says_nonsense;

FUNCTION(undescribed, "", "");
DESCRIBED(by_sp, ".cfi_def_cfa " SP ", 16; .cfi_offset " RA ", -8");
DESCRIBED(by_fp, ".cfi_def_cfa " FP ", 16; .cfi_offset " RA
		 ", -8; .cfi_offset " FP ", -16");
DESCRIBED(says_signal,
	  ".cfi_signal_frame; .cfi_def_cfa " SP ", 0; .cfi_offset " RA ", 8");
DESCRIBED(says_empty, ".cfi_def_cfa " SP ", 0; .cfi_same_value " RA);
DESCRIBED(says_huge, ".cfi_def_cfa " SP ", 0x7ffffff0; .cfi_offset " RA ", -8");
DESCRIBED(says_below, ".cfi_def_cfa " SP ", -4096; .cfi_offset " RA ", -8");
/* The frame's address is an expression that jumps to itself. */
DESCRIBED(says_endless, ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff");
/* It restores states that were never saved. */
DESCRIBED(says_nonsense, ".cfi_escape 0x0b, 0x0b, 0x0c, 0x7f, 0x7f");

#define RECORDS 20000

static struct record {
	uintptr_t next, pc;
} __attribute__((aligned(16))) records[RECORDS];

static uintptr_t inside(wreck_fn *function)
{
	return (uintptr_t)function + 24;
}

/* Frame records that all return into @function: a circle, or a ladder. */
static uintptr_t chain(wreck_fn *function, unsigned int length)
{
	for (unsigned int i = 0; i < length; i++)
		records[i] =
			(struct record){ (uintptr_t)&records[(i + 1) % length],
					 inside(function) };
	return (uintptr_t)records;
}

static uintptr_t map(int protection, int fd)
{
	void *page = mmap(NULL, 1, protection,
			  fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd,
			  0);

	if (page == MAP_FAILED)
		exit(2);
	return (uintptr_t)page;
}

static void wreck(const char *name, wreck_fn *function, uintptr_t stack,
		  double seconds)
{
	double end = cpu_seconds() + seconds;

	prctl(PR_SET_NAME, name);
	do {
		STAP_PROBE(wrecker, next);
		function(stack, stack, inside(function));
	} while (cpu_seconds() < end);
	prctl(PR_SET_NAME, "wrecker");
	puts(name);
}

int main(int argc, char **argv)
{
	double seconds = argument(argc, argv, 1, 0.1);
	uintptr_t room = argument(argc, argv, 3, 12);
	uintptr_t untouched = map(PROT_READ | PROT_WRITE, -1);
	const struct {
		const char *name;
		wreck_fn *function;
		uintptr_t stack;
		unsigned int records; /* in place of @stack */
	} wrecks[] = {
		{ "sp-zero", by_sp, 0 },
		{ "sp-wraps", by_sp, -8UL },
		{ "sp-no-address", by_sp, 0xdead000000000000 },
		{ "sp-kernel", by_sp, 0xffffffff81000000 },
		{ "sp-user-end", by_sp, 0x7ffffffff000 - room },
		{ "sp-odd", by_sp, (uintptr_t)records + 3 },
		{ "sp-forbidden", by_sp, map(PROT_NONE, -1) },
		{ "sp-untouched", by_sp, untouched },
		{ "sp-past-file", by_sp,
		  map(PROT_READ, memfd_create("empty", 0)) },
		{ "fp-kernel", undescribed, 0xffffffff81000000 },
		{ "fp-self", undescribed, .records = 1 },
		{ "fp-circle", by_fp, .records = 3 },
		{ "fp-ladder", undescribed, .records = RECORDS },
		{ "cfi-signal", says_signal, .records = 1 },
		{ "cfi-empty", says_empty, .records = 1 },
		{ "cfi-huge", says_huge, .records = 1 },
		{ "cfi-below", says_below, .records = 1 },
		{ "cfi-endless", says_endless, .records = 1 },
		{ "cfi-nonsense", says_nonsense, .records = 1 },
	};
	unsigned char resident;

	for (long rounds = argument(argc, argv, 2, 1); rounds > 0; rounds--)
		for (size_t i = 0; i < sizeof(wrecks) / sizeof(*wrecks); i++)
			wreck(wrecks[i].name, wrecks[i].function,
			      wrecks[i].records ? chain(wrecks[i].function,
							wrecks[i].records) :
						  wrecks[i].stack,
			      seconds);
	return mincore((void *)untouched, 1, &resident) || resident & 1;
}
