// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: tripper known | flood CALLS | churn ROUNDS | watch
 *
 * known: few() and many() each trip every probe, 30 and 70 times.
 * flood: two threads each call getppid() as fast as they can.
 * churn: threads switch, wake each other, allocate and change their mappings.
 * watch: answers each line of input with the value of its semaphore.
 */
#define _SDT_HAS_SEMAPHORES 1

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <unistd.h>

#define APART __attribute__((noipa))
#define INLINED inline __attribute__((always_inline))

volatile unsigned short tripper_step_semaphore
	__attribute__((section(".probes")));

static int rounds, pipes[2][2];

namespace shop
{
APART void buy(int count)
{
}

APART void buy(int count, char kind)
{
}
} // namespace shop

#ifdef __x86_64__
/* The kernel cannot probe this instruction. */
__attribute__((naked)) void halt()
{
	asm("hlt");
}
#endif

APART static void refuse()
{
	throw 1;
}

/* Inlined, so that the probe has two sites. */
static INLINED void trip(int count)
{
	for (int i = 0; i < count; i++) {
		try {
			refuse();
		} catch (int) {
		}
		if (tripper_step_semaphore)
			STAP_PROBE1(tripper, step, i);
		getppid();
		shop::buy(i);
		shop::buy(i, 'x');
	}
}

APART static void few()
{
	trip(30);
}

APART static void many()
{
	trip(70);
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

APART static void *flood(void *second)
{
	for (int i = 0; i < rounds; i++)
		getppid();
	return NULL;
}

APART static void *churn(void *second)
{
	int side = !!second;
	char byte = 0;

	for (int i = 0; i < rounds; i++) {
		char *page = (char *)mmap(NULL, 4096, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		int spare[2];

		*page = 1;
		if (write(pipes[side][1], &byte, 1) != 1 || pipe(spare) ||
		    close(spare[0]) || close(spare[1]) || munmap(page, 4096) ||
		    read(pipes[!side][0], &byte, 1) != 1)
			abort();
	}
	return NULL;
}

static int in_two_threads(void *(*work)(void *))
{
	pthread_t other;

	if (pipe(pipes[0]) || pipe(pipes[1]) ||
	    pthread_create(&other, NULL, work, pipes))
		return 1;
	work(NULL);
	return pthread_join(other, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	rounds = argc > 2 ? atoi(argv[2]) : 0;
	if (!strcmp(mode, "flood"))
		return in_two_threads(flood);
	if (!strcmp(mode, "churn"))
		return in_two_threads(churn);
	if (!strcmp(mode, "watch")) {
		while (getchar() == '\n')
			dprintf(STDOUT_FILENO, "%d\n", tripper_step_semaphore);
		return 0;
	}
	/* Hits are summed by CPU, so here no thinning can mix the two up. */
	move_to(0);
	few();
	move_to(1);
	many();
	return 0;
}
