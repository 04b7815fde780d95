// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: relay chain|convoy|fork SECONDS
 * The main thread's work passes from one thread to another, like a baton. Prints the
 * name and TID of each thread, and for how long it had the baton. A bystander, which is
 * busier than any of them, never has it.
 *
 *   chain    a client asks a server, which asks a database, in hops of microseconds
 *   convoy   four threads queue for a fair lock
 *   fork     a launcher starts two workers and exits; the main thread awaits both
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "account.h"

#define RUNNERS 5
#define BYSTANDER (RUNNERS - 1)
#define QUEUERS 4

/* Two instructions a round, so this is a microsecond where one takes a nanosecond. */
#define US 500

static struct baton {
	int holder;
	double since;
	struct {
		char name[16];
		pid_t tid;
		double held;
	} runners[RUNNERS];
} * baton;

static double deadline;

static void enter(int runner, const char *name)
{
	prctl(PR_SET_NAME, name);
	strcpy(baton->runners[runner].name, name);
	baton->runners[runner].tid = gettid();
}

static void pass_to(int runner)
{
	double now = wall_seconds();

	baton->runners[baton->holder].held += now - baton->since;
	baton->holder = runner;
	baton->since = now;
}

static void send_to(int runner, int fd)
{
	pass_to(runner);
	if (write(fd, "", 1) != 1)
		err(1, "write");
}

static void receive(int fd)
{
	char byte;

	if (read(fd, &byte, 1) < 0)
		err(1, "read");
}

static pid_t start(int runner, const char *name)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid)
		enter(runner, name);
	return pid;
}

static pid_t start_helper(int runner, const char *name)
{
	pid_t pid = start(runner, name);

	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

static FRAME void compose(void)
{
	spin(16 * US);
}

static FRAME void handle(void)
{
	spin(64 * US);
}

static FRAME void query(void)
{
	spin(110 * US);
}

static void chain(void)
{
	int request[2], reply[2], question[2], answer[2];

	if (pipe(request) || pipe(reply) || pipe(question) || pipe(answer))
		err(1, "pipe");
	if (!start_helper(1, "server")) {
		for (;;) {
			receive(request[0]);
			handle();
			send_to(2, question[1]);
			receive(answer[0]);
			send_to(0, reply[1]);
		}
	}
	if (!start_helper(2, "database")) {
		for (;;) {
			receive(question[0]);
			query();
			send_to(1, answer[1]);
		}
	}
	while (baton->since < deadline) {
		compose();
		send_to(1, request[1]);
		receive(reply[0]);
	}
}

static sem_t turns[QUEUERS];

static FRAME void hold_lock(int self)
{
	sem_wait(&turns[self]);
	spin((30 + 60 * self) * US);
	pass_to((self + 1) % QUEUERS);
	sem_post(&turns[(self + 1) % QUEUERS]);
}

static void *queue(void *self)
{
	enter((long)self, "queuer");
	for (;;)
		hold_lock((long)self);
	return NULL;
}

static void convoy(void)
{
	pthread_t thread;

	for (int i = 0; i < QUEUERS; i++)
		sem_init(&turns[i], 0, !i);
	for (long i = 1; i < QUEUERS; i++)
		pthread_create(&thread, NULL, queue, (void *)i);
	while (wall_seconds() < deadline)
		hold_lock(0);
	sem_wait(&turns[0]);
}

static FRAME void work_until(double time)
{
	while (wall_seconds() < time)
		spin(20 * US);
}

/* The pipe's last writer wakes the main thread, which began to wait before its birth. */
static void fork_and_join(double seconds)
{
	int done[2];

	if (pipe(done))
		err(1, "pipe");
	work_until(deadline - 0.9 * seconds);
	if (!start(1, "launcher")) {
		work_until(deadline - 0.7 * seconds);
		if (!start(2, "quick")) {
			work_until(deadline - 0.4 * seconds);
		} else if (!start(3, "slow")) {
			work_until(deadline - 0.2 * seconds);
			pass_to(0);
		} else {
			pass_to(3);
		}
		_exit(0);
	}
	pass_to(1);
	close(done[1]);
	receive(done[0]);
	work_until(deadline);
}

/*
 * A thread runs on after passing the baton, until it blocks, and the work is still waiting
 * for it. The scheduler tells how long that took the main thread in all. @loser is the
 * thread that had the baton meanwhile, or the end of a chain in which each does the same.
 */
static void count_handovers(struct account began, int loser)
{
	struct account end = account_now();
	double lag = end.running - began.running + end.runqueue -
		     began.runqueue - baton->runners[0].held;

	baton->runners[0].held += lag;
	baton->runners[loser].held -= lag;
}

int main(int argc, char **argv)
{
	double seconds = argument(argc, argv, 2, 1);
	struct account began;

	baton = mmap(NULL, sizeof(*baton), PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (argc < 2 || baton == MAP_FAILED)
		return 2;
	/* A thread that was preempted by the one that it woke would wait for a CPU. */
	if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){}))
		err(1, "SCHED_BATCH");
	enter(0, strcmp(argv[1], "chain") ? "main" : "client");
	began = account_now();
	baton->since = began.wall;
	deadline = baton->since + seconds;
	if (!start_helper(BYSTANDER, "bystander")) {
		for (;;)
			spin(US);
	}
	setpriority(PRIO_PROCESS, 0, 2);

	if (!strcmp(argv[1], "chain"))
		chain();
	else if (!strcmp(argv[1], "convoy"))
		convoy();
	else
		fork_and_join(seconds);
	pass_to(0);
	count_handovers(began, strcmp(argv[1], "chain") ? 1 : 2);
	for (int i = 0; i < RUNNERS; i++)
		if (baton->runners[i].tid)
			printf("%s %d %.6f\n", baton->runners[i].name,
			       baton->runners[i].tid, baton->runners[i].held);
	return 0;
}
