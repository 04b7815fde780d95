// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: stale SECONDS [twice]
 * Changes an x86 instruction that three threads are running, and counts how often
 * the old one is still run after every CPU has serialised. Hardware never does that.
 * With "twice", each change is written as kmod/sprof_repoke.c writes it.
 */
#include <linux/membarrier.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* mov $0, %eax; ret */
static const unsigned char function[] = { 0xb8, 0, 0, 0, 0, 0xc3 };
static unsigned char *code;

static int run_code(void)
{
	return ((int (*)(void))code)();
}

static void *run_for_ever(void *unused)
{
	for (;;)
		run_code();
	return NULL;
}

static void barrier(int command)
{
	if (syscall(SYS_membarrier, command, 0, 0)) {
		perror("membarrier");
		exit(1);
	}
}

static void serialise(void)
{
	barrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}

int main(int argc, char **argv)
{
	time_t end = time(NULL) + (argc > 1 ? atoi(argv[1]) : 1);
	unsigned long changes = 0, stale = 0;
	pthread_t thread;

	code = mmap(NULL, sizeof(function), PROT_READ | PROT_WRITE | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	memcpy(code, function, sizeof(function));
	barrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
	for (int i = 0; i < 3; i++)
		pthread_create(&thread, NULL, run_for_ever, NULL);
	while (time(NULL) < end) {
		unsigned char value = ++changes;

		code[1] = value;
		if (argc > 2) {
			serialise();
			code[1] = value;
		}
		serialise();
		stale += run_code() != value;
	}
	printf("%lu of %lu changes were not seen\n", stale, changes);
	return 0;
}
