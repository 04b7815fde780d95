// SPDX-License-Identifier: GPL-2.0
/* Usage: waiters SCENE [SECONDS [NUMBER]]. Threads that wait in awkward ways. */
#include <arpa/inet.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "account.h"

#define SMALL_STACK 65536

static double seconds;
static long number;
static volatile int flipped;

static pthread_t spawn(const char *name, void *(*run)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	if (pthread_create(&thread, &attributes, run, NULL))
		errx(1, "cannot start a thread");
	pthread_setname_np(thread, name);
	return thread;
}

static FRAME void *never_wakes(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static FRAME void *wakes_later(void *unused)
{
	getchar();
	for (flipped = 1; flipped;)
		spin(1000);
	return NULL;
}

static FRAME void *blocks_later(void *unused)
{
	while (!flipped)
		spin(1000);
	poll(NULL, 0, -1);
	return NULL;
}

/* For a profiler to attach to. A byte of input wakes B and blocks C. */
static void attach(void)
{
	spawn("A", never_wakes);
	spawn("B", wakes_later);
	spawn("C", blocks_later);
	puts("ready");
	fflush(stdout);
	never_wakes(NULL);
}

static FRAME void *nap_often(void *unused)
{
	struct account start = account_now();

	for (int i = 0; i < 200; i++)
		usleep(10000);
	account_report(start, "sleep");
	flipped = 1;
	return NULL;
}

static void affinity(void)
{
	pthread_t napper = spawn("napper", nap_often);
	cpu_set_t set;

	for (int i = 0; !flipped; i++) {
		CPU_ZERO(&set);
		CPU_SET(i % 2, &set);
		pthread_setaffinity_np(napper, sizeof(set), &set);
		usleep(4000);
	}
	pthread_join(napper, NULL);
}

static FRAME void *spin_on(void *unused)
{
	double start = wall_seconds();
	struct account life;

	while (wall_seconds() - start < seconds)
		spin(100000);
	/* From birth, since a new thread queues before it can read a clock. */
	life = account_now();
	report("running", life.running);
	report("runqueue", life.runqueue);
	return NULL;
}

static void spinners(void)
{
	pthread_t first, second;

	stay_on_cpu(sched_getcpu());
	first = spawn("spinner", spin_on);
	second = spawn("spinner", spin_on);
	pthread_join(first, NULL);
	pthread_join(second, NULL);
}

static FRAME void *send_to_self(void *unused)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	socklen_t size = sizeof(address);
	double start = wall_seconds();
	char byte = 0;

	if (bind(fd, (void *)&address, size) ||
	    getsockname(fd, (void *)&address, &size))
		err(1, "loopback");
	while (wall_seconds() - start < seconds) {
		sendto(fd, &byte, 1, 0, (void *)&address, size);
		recv(fd, &byte, 1, 0);
	}
	report("lifetime", wall_seconds() - start);
	return NULL;
}

static void udp(void)
{
	pthread_join(spawn("sender", send_to_self), NULL);
}

/* In turn, two kinds of wait that are each far shorter than a period. */
static FRAME void *wait_briefly(void *unused)
{
	struct timespec brief = { .tv_nsec = 1000000 };
	struct timespec longer = { .tv_nsec = 3000000 };
	double start = wall_seconds(), now = start, slept = 0, polled = 0;

	while (now - start < seconds) {
		double before = now, between;

		nanosleep(&brief, NULL);
		between = wall_seconds();
		ppoll(NULL, 0, &longer, NULL);
		now = wall_seconds();
		slept += between - before;
		polled += now - between;
	}
	report("in-nanosleep", slept);
	report("in-ppoll", polled);
	report("lifetime", now - start);
	return NULL;
}

static void brief(void)
{
	pthread_join(spawn("fidget", wait_briefly), NULL);
}

static double lived;
static pthread_mutex_t lived_lock = PTHREAD_MUTEX_INITIALIZER;

static FRAME void *visit(void *unused)
{
	double start = wall_seconds();

	usleep(500);
	pthread_mutex_lock(&lived_lock);
	lived += wall_seconds() - start;
	pthread_mutex_unlock(&lived_lock);
	return NULL;
}

/* Threads that each live for much less than a period. */
static void visitors(void)
{
	for (long i = 0; i < number; i++)
		pthread_join(spawn("visitor", visit), NULL);
	report("in-usleep", lived);
}

static FRAME void *doze(void *unused)
{
	for (;;)
		usleep(seconds * 1e6);
	return NULL;
}

/* For a profiler to attach to: many threads, each waking every SECONDS. */
static void crowd(void)
{
	for (long i = 0; i < number; i++)
		spawn("dozer", doze);
	puts("ready");
	fflush(stdout);
	never_wakes(NULL);
}

static const struct {
	const char *name;
	void (*run)(void);
} scenes[] = {
	{ "affinity", affinity }, { "attach", attach },	    { "brief", brief },
	{ "crowd", crowd },	  { "spinners", spinners }, { "udp", udp },
	{ "visitors", visitors },
};

int main(int argc, char **argv)
{
	seconds = argument(argc, argv, 2, 2);
	number = argument(argc, argv, 3, 1);
	for (size_t i = 0; argc > 1 && i < sizeof(scenes) / sizeof(*scenes);
	     i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].run();
			return 0;
		}
	}
	errx(2, "usage: waiters SCENE [SECONDS [NUMBER]]");
}
