// SPDX-License-Identifier: GPL-2.0
/*
 * crowd stacks|threads|processes|files COUNT [LIBRARY]: makes that many, each of
 * which runs for long enough to be sampled at 20 kHz, where a nanosecond is an
 * instruction. The threads all live at once. The files are copies of LIBRARY,
 * one of plugin.c's.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define PERIOD 50000
#define DEPTH 30

static pthread_barrier_t all_have_run;

/* An emulator counts no-ops, and spends no time on them. */
static FRAME void idle_through(int instructions)
{
	for (int i = 0; i < instructions / 200; i++)
		asm volatile(".rept 198; nop; .endr");
}

/* The differing comments keep the compiler from merging the two calls. */
static FRAME void descend(long route, int depth)
{
	if (!depth) {
		idle_through(PERIOD);
	} else if (route & 1) {
		descend(route >> 1, depth - 1);
		asm volatile("# odd");
	} else {
		descend(route >> 1, depth - 1);
		asm volatile("# even");
	}
}

static void *run_thread(void *unused)
{
	idle_through(2 * PERIOD);
	pthread_barrier_wait(&all_have_run);
	return NULL;
}

static void make_threads(long count)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 17);
	pthread_attr_setguardsize(&attributes, 0);
	pthread_barrier_init(&all_have_run, NULL, count + 1);
	while (count--)
		if (pthread_create(&thread, &attributes, run_thread, NULL))
			errx(1, "cannot make a thread");
	pthread_barrier_wait(&all_have_run);
}

static void make_process(void)
{
	if (!fork()) {
		idle_through(2 * PERIOD);
		_exit(0);
	}
	if (wait(NULL) < 0)
		err(1, "cannot make a process");
}

static void run_copy_of(const char *path, long number)
{
	int from = open(path, O_RDONLY), to;
	double (*run)(double seconds);
	void *library;
	char name[32];

	snprintf(name, sizeof(name), "copy-%ld", number);
	to = memfd_create(name, 0);
	if (sendfile(to, from, NULL, 1 << 30) < 0)
		err(1, "cannot copy %s", path);
	snprintf(name, sizeof(name), "/proc/self/fd/%d", to);
	library = dlopen(name, RTLD_NOW);
	if (!library)
		errx(1, "%s", dlerror());
	run = dlsym(library, "plugin_run");
	run(0);
	dlclose(library);
	close(from);
	close(to);
}

int main(int argc, char **argv)
{
	long count = argument(argc, argv, 2, 0);

	if (argc < 3)
		errx(2, "name what to make, and how many");
	if (!strcmp(argv[1], "threads"))
		make_threads(count);
	for (long i = 0; i < count; i++) {
		if (!strcmp(argv[1], "stacks"))
			descend(i, DEPTH);
		else if (!strcmp(argv[1], "processes"))
			make_process();
		else if (!strcmp(argv[1], "files"))
			run_copy_of(argv[3], i);
	}
	return 0;
}
