// SPDX-License-Identifier: GPL-2.0
/*
 * lives SECONDS:      computes at each unusual point in the life of a process.
 * lives SECONDS NAME: computes in main only.
 *
 * Each part gives the thread its own name, and reports under that name.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

#define SELF "/proc/self/exe"
#define STACK_BYTES (256 << 10)

static double seconds;
static char *seconds_text;
static int all;

static FRAME double leaf(void)
{
	return burn(seconds);
}

static INLINE void live(const char *name)
{
	prctl(PR_SET_NAME, name);
	report(name, leaf());
}

static FRAME void early(int argc, char **argv, char **environment)
{
	setlinebuf(stdout);
	seconds = argument(argc, argv, 1, 0);
	seconds_text = argv[1];
	all = argc == 2;
	if (all)
		live("preinit");
}

static void (*const preinit)(int, char **, char **)
	__attribute__((used, section(".preinit_array"))) = early;

static FRAME __attribute__((constructor)) void construct(void)
{
	if (all)
		live("constructor");
}

static FRAME __attribute__((destructor)) void destruct(void)
{
	if (all)
		live("destructor");
}

static FRAME void at_exit(void)
{
	live("atexit");
}

static FRAME int cloned(void *unused)
{
	live("clone");
	return 0;
}

static FRAME void forks(void)
{
	if (!vfork()) {
		live("vfork");
		_exit(0);
	}
	wait(NULL);
	if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) {
		live("raw-clone");
		_exit(0);
	}
	wait(NULL);
	clone(cloned, (char *)malloc(STACK_BYTES) + STACK_BYTES, SIGCHLD, NULL);
	wait(NULL);
}

static void run_from_memory(void)
{
	int copy = memfd_create("copy", MFD_CLOEXEC);

	sendfile(copy, open(SELF, O_RDONLY), NULL, 1 << 30);
	if (!fork())
		_exit(fexecve(copy,
			      (char *[]){ "lives", seconds_text, "memfd",
					  NULL },
			      environ));
	wait(NULL);
}

static double children_seconds(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return usage.ru_utime.tv_sec + usage.ru_stime.tv_sec +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* The children spend their time on file actions, on a stack that libc made. */
static FRAME void spawns(void)
{
	double end = children_seconds() + 2 * seconds;
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	for (int i = 0; i < 50000; i++)
		posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, 9);
	prctl(PR_SET_NAME, "spawn");
	while (children_seconds() < end &&
	       !posix_spawn(&child, SELF, &actions, NULL,
			    (char *[]){ "lives", NULL }, environ))
		wait(NULL);
}

/* The children have many pages to give up, by an exec or by an exit. */
static FRAME void departures(void)
{
	const size_t size = 32 << 20;
	double end = children_seconds() + 4 * seconds;
	void *pages;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	for (int i = 0; i < 8 || children_seconds() < end; i++) {
		if (!fork())
			_exit(i % 2 ? execl(SELF, "lives", NULL) : 0);
		wait(NULL);
	}
	munmap(pages, size);
}

static FRAME void clean_up(void *unused)
{
	live("cleanup");
}

static FRAME void drop_key(void *unused)
{
	live("key");
}

static FRAME void *leaver(void *unused)
{
	pthread_key_t key;

	pthread_key_create(&key, drop_key);
	pthread_setspecific(key, &key);
	pthread_cleanup_push(clean_up, NULL);
	pthread_exit(NULL);
	pthread_cleanup_pop(0);
}

static FRAME void *survivor(void *leader)
{
	pthread_join((pthread_t)leader, NULL);
	live("survivor");
	exit(0);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc > 2)
		live(argv[2]);
	if (!all)
		return 0;
	forks();
	run_from_memory();
	departures();
	spawns();
	pthread_create(&thread, NULL, leaver, NULL);
	pthread_join(thread, NULL);
	atexit(at_exit);
	pthread_create(&thread, NULL, survivor, (void *)pthread_self());
	pthread_exit(NULL);
}
