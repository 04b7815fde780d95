// SPDX-License-Identifier: GPL-2.0
/*
 * successors START STOP: from when the file START exists until STOP does, threads start their
 * successors and end, beside many that sleep. The last of each line computes for 0.2 s, and
 * prints "finish SECONDS".
 */
#include <err.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "burn.h"

#define LINES 4
#define SLEEPERS 200

static const char *stop;
static sem_t finished;

static void spawn(void *(*run)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, NULL))
		errx(1, "cannot start a thread");
	pthread_detach(thread);
}

static void *rest(void *unused)
{
	pause();
	return NULL;
}

static FRAME void finish(void)
{
	report("finish", burn(0.2));
	sem_post(&finished);
}

static void *hand_over(void *unused)
{
	if (access(stop, F_OK))
		spawn(hand_over);
	else
		finish();
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: successors START STOP");
	stop = argv[2];
	sem_init(&finished, 0, 0);
	while (access(argv[1], F_OK))
		usleep(1000);
	for (int i = 0; i < SLEEPERS; i++)
		spawn(rest);
	for (int i = 0; i < LINES; i++)
		spawn(hand_over);
	for (int i = 0; i < LINES; i++)
		sem_wait(&finished);
	return 0;
}
