// SPDX-License-Identifier: GPL-2.0
/* shapes SHAPE SECONDS [NUMBER]: computes under a stack that is hard to walk. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")

static double seconds;
static long number;

static FRAME double leaf(void)
{
	return burn(seconds);
}

static FRAME int compare(const void *a, const void *b)
{
	report("compare", burn(seconds));
	return 0;
}

static FRAME void sorter(void)
{
	int pair[2] = {};

	qsort(pair, 2, sizeof(*pair), compare);
}

/* A live array of 1 MiB, mostly untouched. */
static FRAME void large(void)
{
	char array[1 << 20];

	KEEP(array);
	report("leaf", leaf());
	KEEP(array);
}

static FRAME void realigned(void)
{
	char aligned[64] __attribute__((aligned(256)));
	char variable[number + 1];

	KEEP(aligned);
	KEEP(variable);
	report("leaf", leaf());
}

/* NUMBER frames deep. */
static FRAME void recurse(void)
{
	if (--number > 0)
		recurse();
	else
		report("leaf", leaf());
	KEEP(0);
}

static volatile double in_handler;

static FRAME void handler(int signal)
{
	in_handler += burn(0.03);
}

/* A handler takes 30 ms of every 100. */
static FRAME void interrupted(void)
{
	struct itimerval every = { { 0, 100000 }, { 0, 100000 } }, never = {};
	double took;

	signal(SIGPROF, handler);
	setitimer(ITIMER_PROF, &every, NULL);
	took = burn(seconds);
	setitimer(ITIMER_PROF, &never, NULL);
	report("handler", in_handler);
	report("interrupted", took);
}

static FRAME void clocks(void)
{
	double end = cpu_seconds() + seconds;

	while (cpu_seconds() < end)
		for (int i = 0; i < 10000; i++)
			seconds_on(CLOCK_MONOTONIC_COARSE);
}

/* Code with no file and no unwind data, which keeps a frame pointer. */
static FRAME void generated(void)
{
#ifdef __aarch64__
	/*
	 * stp x29, x30, [sp, #-48]!; mov x29, sp; blr x0;
	 * ldp x29, x30, [sp], #48; ret
	 */
	static const unsigned int code[] = { 0xa9bd7bfd, 0x910003fd, 0xd63f0000,
					     0xa8c37bfd, 0xd65f03c0 };
#else
	/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
	static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3";
#endif
	void *page = mmap(NULL, sizeof(code),
			  PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	double (*call)(void *callee) = page;

	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, (char *)page + sizeof(code));
	report("leaf", call(leaf));
}

static FRAME void *mapper(void *unused)
{
	while (cpu_seconds() < seconds)
		for (int i = 0; i < 50; i++)
			munmap(mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
				    -1, 0),
			       1 << 16);
	report("mapper", cpu_seconds());
	return NULL;
}

/* Two threads map and unmap while this one forks. */
static FRAME void storm(void)
{
	pthread_t threads[2];

	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, mapper, NULL);
	for (int i = 0; i < 2; i++) {
		while (pthread_tryjoin_np(threads[i], NULL)) {
			if (!fork())
				_exit(0);
			wait(NULL);
			usleep(20000);
		}
	}
}

/* Stays until the clock is @tenths into a cycle of NUMBER nanoseconds. */
static INLINE double until_phase(long cycle, int tenths)
{
	double start = cpu_seconds();

	while (seconds_on(CLOCK_MONOTONIC) * 1e9 <
	       (cycle + tenths / 10.0) * number)
		;
	return cpu_seconds() - start;
}

static FRAME double tenth(long cycle)
{
	return until_phase(cycle, 1);
}

static FRAME double rest(long cycle)
{
	return until_phase(cycle, 10);
}

static FRAME void periodic(void)
{
	double in_tenth = 0, in_rest = 0;

	while (in_tenth + in_rest < seconds) {
		long cycle = seconds_on(CLOCK_MONOTONIC) * 1e9 / number;

		in_tenth += tenth(cycle);
		in_rest += rest(cycle);
	}
	report("tenth", in_tenth);
	report("rest", in_rest);
}

static FRAME void renamed(void)
{
	static const char *const names[] = { "[net 0]",	    "a;b 12",
					     "<&\">",	    "new\nline",
					     "\033[31mred", "cut\xe2\x82" };

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		pthread_setname_np(pthread_self(), names[i]);
		report("leaf", leaf());
	}
}

/* The grandchild computes; the pipe tells when it has finished. */
static FRAME void daemonised(void)
{
	int ends[2];
	char byte;

	if (pipe(ends))
		exit(1);
	if (!fork()) {
		if (setsid() > 0 && !fork())
			report("leaf", leaf());
		exit(0);
	}
	close(ends[1]);
	exit(read(ends[0], &byte, 1));
}

static const struct {
	const char *name;
	void (*run)(void);
} shapes[] = {
	{ "clocks", clocks },	    { "daemonised", daemonised },
	{ "generated", generated }, { "interrupted", interrupted },
	{ "large", large },	    { "periodic", periodic },
	{ "realigned", realigned }, { "recurse", recurse },
	{ "renamed", renamed },	    { "sorter", sorter },
	{ "storm", storm },
};

int main(int argc, char **argv)
{
	seconds = argument(argc, argv, 2, 1);
	number = argument(argc, argv, 3, 0);
	for (size_t i = 0; argc > 1 && i < sizeof(shapes) / sizeof(*shapes);
	     i++) {
		if (!strcmp(argv[1], shapes[i].name)) {
			shapes[i].run();
			return 0;
		}
	}
	fputs("usage: shapes SHAPE SECONDS [NUMBER]\n", stderr);
	return 2;
}
