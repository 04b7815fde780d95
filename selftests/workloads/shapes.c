// SPDX-License-Identifier: GPL-2.0
/* shapes SHAPE SECONDS [NUMBER]: computes under a stack that is hard to walk. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "stalls.h"

#define KEEP(pointer) asm volatile("" : : "r"(pointer) : "memory")

static double seconds;
static long number;
static struct stalls stalls;

static FRAME double leaf(void)
{
	return burn_watched(seconds, &stalls);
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

/* A live array of so many KiB, mostly untouched. */
#define LARGE(kib)                         \
	static FRAME void large##kib(void) \
	{                                  \
		char array[(kib) << 10];   \
                                           \
		KEEP(array);               \
		report("leaf", leaf());    \
		KEEP(array);               \
	}

LARGE(12)
LARGE(100)
LARGE(1024)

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
	in_handler += burn_watched(0.03, &stalls);
}

/* A handler takes 30 ms of every 100. */
static FRAME void interrupted(void)
{
	struct itimerval every = { { 0, 100000 }, { 0, 100000 } }, never = {};
	double took;

	signal(SIGPROF, handler);
	setitimer(ITIMER_PROF, &every, NULL);
	took = burn_watched(seconds, &stalls);
	setitimer(ITIMER_PROF, &never, NULL);
	report_watched("handler", in_handler, &stalls);
	report_watched("interrupted", took, &stalls);
}

static stack_t stack_in_heap(void)
{
	const size_t size = 100 << 10;

	return (stack_t){ .ss_sp = malloc(size), .ss_size = size };
}

static FRAME void on_signal(int signal)
{
	report("leaf", leaf());
}

static FRAME void aside(void)
{
	struct sigaction action = { .sa_handler = on_signal,
				    .sa_flags = SA_ONSTACK };
	stack_t stack = stack_in_heap();

	sigaltstack(&stack, NULL);
	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
}

static FRAME void coroutine(void)
{
	report("leaf", leaf());
}

static FRAME void context(void)
{
	ucontext_t here, there;

	getcontext(&there);
	there.uc_stack = stack_in_heap();
	there.uc_link = &here;
	makecontext(&there, coroutine, 0);
	swapcontext(&here, &there);
}

static FRAME void *on_heap(void *unused)
{
	report("leaf", leaf());
	return NULL;
}

static FRAME void heap(void)
{
	stack_t stack = stack_in_heap();
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack.ss_sp, stack.ss_size);
	pthread_create(&thread, &attributes, on_heap, NULL);
	pthread_join(thread, NULL);
}

static void *map_ring(int fd, off_t part)
{
	return mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, part);
}

/* A worker of io_uring reads /dev/zero, if the kernel allows it. */
static FRAME void ring(void)
{
	static char buffer[4 << 20];
	struct io_uring_params params = {};
	int fd = syscall(SYS_io_uring_setup, 1, &params);
	struct io_uring_sqe *request = map_ring(fd, IORING_OFF_SQES);
	void *rings = map_ring(fd, IORING_OFF_SQ_RING);
	double took = 0;

	if (fd < 0)
		return;
	*request = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
					  .flags = IOSQE_ASYNC,
					  .fd = open("/dev/zero", O_RDONLY),
					  .addr = (unsigned long)buffer,
					  .len = sizeof(buffer) };
	while (took < seconds) {
		++*(unsigned int *)(rings + params.sq_off.tail);
		if (syscall(SYS_io_uring_enter, fd, 1, 1,
			    IORING_ENTER_GETEVENTS, NULL, 0) != 1)
			exit(1);
		++*(unsigned int *)(rings + params.cq_off.head);
		took = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_seconds();
	}
	report("worker", took);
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
	pthread_setname_np(pthread_self(), "mapper");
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
	double took = 0;

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		pthread_setname_np(pthread_self(), names[i]);
		took += leaf();
	}
	report_watched("leaf", took, &stalls);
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
			report_watched("leaf", leaf(), &stalls);
		exit(0);
	}
	close(ends[1]);
	exit(read(ends[0], &byte, 1));
}

static const struct {
	const char *name;
	void (*run)(void);
} shapes[] = {
	{ "aside", aside },
	{ "clocks", clocks },
	{ "context", context },
	{ "daemonised", daemonised },
	{ "generated", generated },
	{ "heap", heap },
	{ "interrupted", interrupted },
	{ "large12", large12 },
	{ "large100", large100 },
	{ "large1024", large1024 },
	{ "periodic", periodic },
	{ "realigned", realigned },
	{ "recurse", recurse },
	{ "renamed", renamed },
	{ "ring", ring },
	{ "sorter", sorter },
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
