// SPDX-License-Identifier: GPL-2.0
/*
 * napper ROUNDS: waits for 40 ms in each of several ways, and for a moment in many short
 * sleeps. Prints "CAUSE SECONDS" by its own clock, "line-CAUSE LINE" and "lifetime SECONDS".
 */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "account.h"

#define STEP_US 40000

/* The time off the CPU, whether blocked or runnable. */
#define TIMED(cause, statement)                                        \
	do {                                                           \
		double start = wall_seconds() - cpu_seconds();         \
		if ((statement) < 0)                                   \
			err(1, cause);                                 \
		report(cause, wall_seconds() - cpu_seconds() - start); \
		if (is_first)                                          \
			printf("line-%s %d\n", cause, __LINE__);       \
	} while (0)

static int pipe_ends[2], sockets[2];
static sem_t asked, answered;

static void after_a_while(void)
{
	sem_wait(&asked);
	usleep(STEP_US);
}

static void *answer(void *unused)
{
	for (;;) {
		after_a_while();
		sem_post(&answered);
		after_a_while();
		if (write(pipe_ends[1], "", 1) != 1)
			break;
		after_a_while();
		if (write(sockets[1], "", 1) != 1)
			break;
	}
	err(1, "write");
}

static FRAME void go_round(int is_first)
{
	char byte;

	TIMED("sleep", usleep(2 * STEP_US));
	TIMED("poll", poll(NULL, 0, STEP_US / 1000));
	sem_post(&asked);
	TIMED("lock", sem_wait(&answered));
	sem_post(&asked);
	TIMED("pipe", read(pipe_ends[0], &byte, 1));
	sem_post(&asked);
	TIMED("network", read(sockets[0], &byte, 1));
	if (!fork())
		_exit(usleep(STEP_US));
	TIMED("child", wait(NULL));
}

static FRAME int blink(void)
{
	for (int i = 0; i < 200; i++)
		usleep(100);
	return 0;
}

int main(int argc, char **argv)
{
	double born = wall_seconds();
	int is_first = 0;
	pthread_t partner;

	if (pipe(pipe_ends) || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets))
		err(1, "pipe");
	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	pthread_create(&partner, NULL, answer, NULL);
	for (int i = 0; i < argument(argc, argv, 1, 5); i++)
		go_round(!i);
	TIMED("short", blink());
	report("lifetime", wall_seconds() - born);
	printf("pid %d\n", getpid());
	return 0;
}
