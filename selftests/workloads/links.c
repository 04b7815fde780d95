// SPDX-License-Identifier: GPL-2.0
/*
 * links ROUNDS: runs through short functions that keep their return addresses in
 * every way that arm64 has, so that most samples meet a frame half made.
 */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include "burn.h"

#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")

/* A walk needs these to get past code that has no rules. */
#define KEEPS_RECORD __attribute__((optimize("no-omit-frame-pointer")))

static long rounds;
static volatile sig_atomic_t signals;
static void (*generated)(void (*callee)(void));

static FRAME void leaf(void)
{
	KEEP(0);
}

static FRAME void roomy_leaf(void)
{
	char array[40];

	KEEP(array);
}

static FRAME void small(void)
{
	leaf();
	roomy_leaf();
}

/* Its return address is further from its CFA than 16 bits can say. */
static FRAME void large(void)
{
	char array[40000];

	KEEP(array);
	small();
}

static FRAME void variable(int size)
{
	char array[size];

	KEEP(array);
	small();
}

static FRAME void library(void)
{
	KEEP(strlen(""));
	seconds_on(CLOCK_MONOTONIC_COARSE);
}

/* Its locals lie above its record, as do those of the code that it calls. */
static FRAME KEEPS_RECORD void framed(void)
{
	char array[72];

	KEEP(array);
	generated(leaf);
}

static FRAME void *climb(void *unused)
{
	for (long i = 0; i < rounds; i++) {
		small();
		large();
		variable(24);
		library();
	}
	return NULL;
}

static FRAME KEEPS_RECORD void through_generated(void)
{
	/*
	 * stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0;
	 * ldp x29, x30, [sp], #48; ret
	 */
	static const unsigned int code[] = { 0xa9bd7bfd, 0x910003fd, 0xd63f0000,
					     0xa8c37bfd, 0xd65f03c0 };
	char *page = mmap(NULL, sizeof(code),
			  PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
	generated = (void *)page;
	for (long i = 0; i < rounds; i++)
		framed();
}

static FRAME void handler(int signal)
{
	spin(rounds);
	signals++;
}

/* Only the signal frame's copy of x30 knows its caller. */
static FRAME void patient_leaf(void)
{
	struct itimerval soon = { .it_value.tv_usec = 1000 };
	register long x0 asm("x0") = ITIMER_VIRTUAL;
	register void *x1 asm("x1") = &soon;
	register long x2 asm("x2") = 0;
	register long x8 asm("x8") = SYS_setitimer;

	asm volatile("svc #0"
		     : "+r"(x0)
		     : "r"(x1), "r"(x2), "r"(x8)
		     : "memory");
	while (!signals)
		continue;
}

static FRAME void interrupted(void)
{
	signal(SIGVTALRM, handler);
	patient_leaf();
}

/* The kernel clears the buffer in a leaf of its own. */
static FRAME void reader(void)
{
	static char buffer[1 << 16];
	int fd = open("/dev/zero", O_RDONLY);

	for (long i = 0; i < rounds / 1000; i++)
		if (read(fd, buffer, sizeof(buffer)) < 0)
			exit(1);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	rounds = argument(argc, argv, 1, 1e6);
	climb(NULL);
	pthread_create(&thread, NULL, climb, NULL);
	pthread_join(thread, NULL);
	through_generated();
	interrupted();
	reader();
	return 0;
}
