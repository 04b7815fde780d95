// SPDX-License-Identifier: GPL-2.0
/* Usage: slow SCENE. Programs that are slow for one known reason, beside a distraction. */
#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "burn.h"

#define WORKERS 4

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static bool done;

static pthread_t spawn(const char *name, void *(*run)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, NULL))
		errx(1, "cannot start a thread");
	pthread_setname_np(thread, name);
	return thread;
}

static void *heartbeat(void *unused)
{
	for (;;) {
		usleep(100000);
		burn(0.01);
	}
	return NULL;
}

static void *worker(void *unused)
{
	burn(0.05);
	pthread_mutex_lock(&first);
	while (!done)
		pthread_cond_wait(&work, &first);
	pthread_mutex_unlock(&first);
	return NULL;
}

static void pool(void)
{
	pthread_t workers[WORKERS];

	for (int i = 0; i < WORKERS; i++)
		workers[i] = spawn("worker", worker);
	burn(3);
	pthread_mutex_lock(&first);
	done = true;
	pthread_cond_broadcast(&work);
	pthread_mutex_unlock(&first);
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
}

static void *victim(void *unused)
{
	double start;

	pthread_mutex_lock(&second);
	report("line", __LINE__ + 3);
	fflush(stdout);
	start = seconds_on(CLOCK_MONOTONIC);
	pthread_mutex_lock(&first);
	report("stall", seconds_on(CLOCK_MONOTONIC) - start);
	return NULL;
}

static void stall(void)
{
	pthread_t thread;

	spawn("heartbeat", heartbeat);
	pthread_mutex_lock(&first);
	thread = spawn("victim", victim);
	sleep(2);
	pthread_mutex_unlock(&first);
	pthread_join(thread, NULL);
	sleep(1);
}

static void deadlock(void)
{
	spawn("heartbeat", heartbeat);
	pthread_mutex_lock(&first);
	spawn("victim", victim);
	while (!pthread_mutex_trylock(&second)) {
		pthread_mutex_unlock(&second);
		usleep(10000);
	}
	pthread_mutex_lock(&second);
}

/* The child asks, and polls for the answer as curl does. */
static void request(void)
{
	struct pollfd reply = { .events = POLLIN };
	int ends[2];
	double start;
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		err(1, "socketpair");
	if (fork()) {
		pthread_setname_np(pthread_self(), "server");
		if (read(ends[0], &byte, 1) != 1 || sleep(2) ||
		    write(ends[0], &byte, 1) != 1 ||
		    read(ends[0], &byte, 1) != 1)
			err(1, "server");
		return;
	}
	pthread_setname_np(pthread_self(), "client");
	reply.fd = ends[1];
	start = seconds_on(CLOCK_MONOTONIC);
	send(reply.fd, "?", 1, 0);
	while (!poll(&reply, 1, 300))
		;
	report("reply", seconds_on(CLOCK_MONOTONIC) - start);
	fflush(stdout);
	send(reply.fd, ".", 1, 0);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (!strcmp(scene, "pool"))
		pool();
	else if (!strcmp(scene, "stall"))
		stall();
	else if (!strcmp(scene, "deadlock"))
		deadlock();
	else if (!strcmp(scene, "request"))
		request();
	else if (!strcmp(scene, "spin"))
		burn(0.6);
	else
		errx(2, "no such scene");
	return 0;
}
