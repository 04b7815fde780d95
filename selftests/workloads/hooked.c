// SPDX-License-Identifier: GPL-2.0
/* Usage: hooked SCENE [ARGUMENT]... Makes calls whose numbers are known. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "hooked.h"

#define THREADS 8

CALLED void leaf(void)
{
	KEEP();
}

CALLED void twice(void)
{
	leaf();
	leaf();
}

CALLED void also(void)
{
	leaf();
}

UNSEEN void tree(char **arguments)
{
	for (long i = atol(arguments[0]); i; i--)
		twice();
	also();
}

CALLED void *worker(void *calls)
{
	prctl(PR_SET_NAME, "busy");
	for (long i = 0; i < (long)calls; i++)
		leaf();
	return NULL;
}

UNSEEN void run_threads(int count, void *(*start)(void *), long argument)
{
	pthread_t all[THREADS];

	for (int i = 0; i < count; i++)
		if (pthread_create(&all[i], NULL, start, (void *)argument))
			abort();
	for (int i = 0; i < count; i++)
		pthread_join(all[i], NULL);
}

UNSEEN long read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* THREADS CALLS-EACH */
UNSEEN void threads(char **arguments)
{
	pause_at("ready");
	run_threads(atoi(arguments[0]), worker, atol(arguments[1]));
	pause_at("done");
}

/* THREADS CALLS-EACH. Prints the nanoseconds of CPU time that they took. */
UNSEEN void timed(char **arguments)
{
	long start = read_clock(CLOCK_PROCESS_CPUTIME_ID);

	run_threads(atoi(arguments[0]), worker, atol(arguments[1]));
	printf("%ld\n", read_clock(CLOCK_PROCESS_CPUTIME_ID) - start);
}

CALLED void quit(void)
{
	pthread_exit(NULL);
}

CALLED void *brief(void *unused)
{
	leaf();
	quit();
	return NULL;
}

UNSEEN void churn(char **arguments)
{
	for (int i = atoi(arguments[0]); i; i--)
		run_threads(1, brief, 0);
}

CALLED void right(int depth);

/* Each call is on a path of its own: 2^(depth + 1) - 1 in all. */
CALLED void left(int depth)
{
	if (depth) {
		left(depth - 1);
		right(depth - 1);
	}
}

CALLED void right(int depth)
{
	if (depth) {
		left(depth - 1);
		right(depth - 1);
	}
}

UNSEEN void wide(char **arguments)
{
	twice();
	left(atoi(arguments[0]));
	twice();
}

/* Two functions take turns, and their records lie far apart. */
UNSEEN void alternate(char **arguments)
{
	leaf();
	left(11);
	also();
	for (long i = 0;; i++) {
		leaf();
		also();
		if (i == 10 && (puts("ready") < 0 || fflush(stdout)))
			abort();
	}
}

CALLED void recurse(int depth)
{
	if (depth > 1)
		recurse(depth - 1);
	KEEP();
}

UNSEEN void deep(char **arguments)
{
	recurse(atoi(arguments[0]));
	also();
}

CALLED void nap(void)
{
	usleep(100000);
}

/* Prints the nanoseconds that the nap took at most. */
UNSEEN void sleeper(char **arguments)
{
	long start = read_clock(CLOCK_MONOTONIC);

	nap();
	printf("%ld\n", read_clock(CLOCK_MONOTONIC) - start);
}

CALLED void waiting(const char *word)
{
	pause_at(word);
}

UNSEEN void stages(char **arguments)
{
	twice();
	waiting("first");
	also();
	waiting("second");
}

CALLED void spawn(pid_t (*how)(void))
{
	if (how()) {
		wait(NULL);
		return;
	}
	also();
	exit(0);
}

UNSEEN void forks(char **arguments)
{
	leaf();
	spawn(fork);
	spawn(_Fork);
	leaf();
}

UNSEEN void execs(char **arguments)
{
	leaf();
	execv(arguments[0], arguments);
}

typedef void entry_fn(void);

/* Each is loaded where the one before was, and called once more. */
UNSEEN void plugins(char **arguments)
{
	for (int i = 0; arguments[i]; i++) {
		void *library = dlopen(arguments[i], RTLD_NOW);
		entry_fn *entry = library ? dlsym(library, "entry") : NULL;

		if (!entry)
			abort();
		printf("%p\n", entry);
		for (int call = 0; call <= i; call++)
			entry();
		dlclose(library);
	}
}

/* The library is replaced by a second between its loading and its first call. */
UNSEEN void replaced(char **arguments)
{
	void *library = dlopen(arguments[0], RTLD_NOW);
	entry_fn *entry = dlsym(library, "entry");

	if (rename(arguments[1], arguments[0]))
		abort();
	entry();
}

CALLED void *sees_errno(void)
{
	printf("errno %d\n", errno);
	errno = EDOM;
	return NULL;
}

UNSEEN void *first_call(void *unused)
{
	errno = ERANGE;
	sees_errno();
	printf("errno %d\n", errno);
	return NULL;
}

/* Prints what a library could disturb. */
UNSEEN void observe(char **arguments)
{
	printf("errno %d\n", errno);
	run_threads(1, first_call, 0);
	printf("descriptor %d, %s\n", dup(0), dlerror() ?: "no dlerror");
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = { { "tree", tree },
					       { "threads", threads },
					       { "churn", churn },
					       { "wide", wide },
					       { "alternate", alternate },
					       { "deep", deep },
					       { "sleeper", sleeper },
					       { "stages", stages },
					       { "forks", forks },
					       { "execs", execs },
					       { "plugins", plugins },
					       { "replaced", replaced },
					       { "observe", observe },
					       { "timed", timed },
					       {} };

	return play(scenes, argv);
}
