// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: phases FOLDER [SECONDS]
 * Waits in every way, for about SECONDS each, and prints where the time went as
 * "CAUSE SECONDS" and "line-PHASE LINE". FOLDER must be on a slow disk.
 */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "account.h"

#define BLOCK 4096
#define BLOCKS 1024
#define STEP_US 20000

/* Runs a statement, and reports its line the first time. */
#define MARKED(phase, statement)                                 \
	do {                                                     \
		static int reported;                             \
		if (!reported++)                                 \
			printf("line-" phase " %d\n", __LINE__); \
		statement;                                       \
	} while (0)

/* A macro, so that its time is on the line that uses it. */
#define COUNT_DOWN(from)              \
	for (long i = (from); i; i--) \
	asm volatile("")

#define CHECK(call) ((call) < 0 ? err(1, #call) : (void)0)

static int data_file, sockets[2], pipe_ends[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked;
static volatile int held, rival_stops;
static void (*volatile errand)(void);
static char block[BLOCK] __attribute__((aligned(BLOCK)));

static void *run_errands(void *unused)
{
	pthread_setname_np(pthread_self(), "partner");
	while (!sem_wait(&asked))
		errand();
	return NULL;
}

static void ask(void (*what)(void))
{
	errand = what;
	sem_post(&asked);
}

static void send_late(void)
{
	usleep(STEP_US);
	CHECK(send(sockets[1], "", 1, 0));
}

static void write_late(void)
{
	usleep(STEP_US);
	CHECK(write(pipe_ends[1], "", 1));
}

static void hold_mutex(void)
{
	pthread_mutex_lock(&mutex);
	held = 1;
	usleep(STEP_US);
	held = 0;
	pthread_mutex_unlock(&mutex);
}

static void compete(void)
{
	while (!rival_stops)
		spin(1000);
}

static FRAME void compute(void)
{
	MARKED("compute", COUNT_DOWN(5000000));
}

static FRAME void read_directly(void)
{
	off_t offset = (off_t)(random() % BLOCKS) * BLOCK;

	MARKED("file", CHECK(pread(data_file, block, BLOCK, offset)));
}

static FRAME void receive(void)
{
	ask(send_late);
	MARKED("recv", CHECK(recv(sockets[0], block, 1, 0)));
}

static FRAME void poll_socket(void)
{
	struct pollfd wanted = { sockets[0], POLLIN };

	ask(send_late);
	MARKED("poll-socket", CHECK(poll(&wanted, 1, -1)));
	CHECK(recv(sockets[0], block, 1, 0));
}

static FRAME void poll_in_vain(void)
{
	struct pollfd wanted = { sockets[0], POLLIN };

	MARKED("poll", CHECK(poll(&wanted, 1, STEP_US / 1000)));
}

static FRAME void contend(void)
{
	ask(hold_mutex);
	while (!held)
		sched_yield();
	MARKED("lock", pthread_mutex_lock(&mutex));
	pthread_mutex_unlock(&mutex);
}

static FRAME void read_pipe(void)
{
	ask(write_late);
	MARKED("pipe", CHECK(read(pipe_ends[0], block, 1)));
}

static FRAME void await_child(void)
{
	pid_t child = fork();

	if (!child)
		_exit(usleep(10 * STEP_US));
	MARKED("child", CHECK(waitpid(child, NULL, 0)));
}

static FRAME void sleep_briefly(void)
{
	struct timespec time = { .tv_nsec = STEP_US * 1000 };

	MARKED("sleep", CHECK(nanosleep(&time, NULL)));
}

static FRAME void fault(void)
{
	off_t offset = (off_t)(random() % BLOCKS) * BLOCK;
	char *page =
		mmap(NULL, BLOCK, PROT_READ, MAP_SHARED, data_file, offset);

	CHECK(madvise(page, BLOCK, MADV_RANDOM));
	MARKED("paging", block[0] = *page);
	munmap(page, BLOCK);
	posix_fadvise(data_file, offset, BLOCK, POSIX_FADV_DONTNEED);
}

static FRAME void share_cpu(void)
{
	MARKED("runqueue", COUNT_DOWN(20000000));
}

static void connect_sockets(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
	socklen_t size = sizeof(address);

	CHECK(bind(listener, (void *)&address, size));
	CHECK(listen(listener, 1));
	CHECK(getsockname(listener, (void *)&address, &size));
	sockets[1] = socket(AF_INET, SOCK_STREAM, 0);
	CHECK(connect(sockets[1], (void *)&address, size));
	CHECK(setsockopt(sockets[1], IPPROTO_TCP, TCP_NODELAY, &on,
			 sizeof(on)));
	sockets[0] = accept(listener, NULL, NULL);
}

static void make_file(const char *folder)
{
	static char content[BLOCKS * BLOCK] __attribute__((aligned(BLOCK)));

	data_file = open(folder, O_TMPFILE | O_RDWR | O_DIRECT, 0600);
	CHECK(data_file);
	CHECK(write(data_file, content, sizeof(content)));
}

/* Whatever time is neither running nor runnable was spent on @cause. */
static void repeat(void (*step)(void), const char *cause, double seconds)
{
	struct account start = account_now();

	while (wall_seconds() - start.wall < seconds)
		step();
	account_report(start, cause);
}

static void *go_through_phases(void *argument)
{
	double seconds = *(double *)argument, born = wall_seconds();

	pthread_setname_np(pthread_self(), "worker");
	repeat(compute, "other", 1.5 * seconds);
	repeat(read_directly, "file", seconds);
	repeat(receive, "network", 1.5 * seconds);
	repeat(poll_socket, "network", 0.75 * seconds);
	repeat(poll_in_vain, "poll", seconds);
	repeat(contend, "lock", seconds);
	repeat(read_pipe, "pipe", seconds);
	repeat(await_child, "child", seconds);
	repeat(sleep_briefly, "sleep", seconds);
	repeat(fault, "paging", seconds);
	ask(compete);
	repeat(share_cpu, "other", 2 * seconds);
	rival_stops = 1;
	report("lifetime", wall_seconds() - born);
	return NULL;
}

int main(int argc, char **argv)
{
	double seconds = argument(argc, argv, 2, 1);
	pthread_t partner, worker;

	if (argc < 2)
		errx(2, "usage: phases FOLDER [SECONDS]");
	stay_on_cpu(sched_getcpu());
	make_file(argv[1]);
	connect_sockets();
	CHECK(pipe(pipe_ends));
	sem_init(&asked, 0, 0);
	pthread_create(&partner, NULL, run_errands, NULL);
	pthread_create(&worker, NULL, go_through_phases, &seconds);
	return pthread_join(worker, NULL);
}
