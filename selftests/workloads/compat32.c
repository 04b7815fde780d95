// SPDX-License-Identifier: GPL-2.0
/* A 32-bit program that needs no 32-bit libc, and computes for 0.5 s. */
#define FRAME __attribute__((noipa))

enum {
	SYS_EXIT = 1,
	SYS_CLOCK_GETTIME = 265,
	THREAD_CLOCK = 3,
};

static FRAME void inner(void)
{
	long now[2], result;

	do {
		for (int i = 0; i < 1000000; i++)
			asm volatile("");
		asm volatile("int $0x80"
			     : "=a"(result)
			     : "a"(SYS_CLOCK_GETTIME), "b"(THREAD_CLOCK),
			       "c"(now)
			     : "memory");
	} while (!result && !now[0] && now[1] < 500000000);
}

static FRAME void outer(void)
{
	inner();
}

void _start(void)
{
	outer();
	asm volatile("int $0x80" : : "a"(SYS_EXIT), "b"(0));
}
