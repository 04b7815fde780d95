// SPDX-License-Identifier: GPL-2.0
/* Which threads are sampled, and how samples name them. */
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include "support/object.h"
#include "workloads/burn.h"

/* Shared with the children: the thread that a case is waiting for. */
static volatile pid_t *worker;

static void share_worker(void)
{
	worker = mmap(NULL, sizeof(*worker), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* Until the case clears *worker, or has surely ended. */
static void *work(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	*worker = gettid();
	until(!*worker)
		spin(100000);
	_exit(0);
}

static void await_worker(void)
{
	until(*worker)
		nap();
}

static void work_in_thread(void)
{
	pthread_t thread;

	prctl(PR_SET_NAME, "leader");
	must(!pthread_create(&thread, NULL, work, NULL));
	pthread_join(thread, NULL);
}

static void work_in_grandchild(void)
{
	for (int generation = 0; generation < 2; generation++)
		if (fork_child())
			pause();
	work(NULL);
}

static void work_in_daemon(void)
{
	pid_t parent = getpid();

	if (fork())
		_exit(0);
	setsid();
	if (fork())
		_exit(0);
	until(kill(parent, 0))
		nap();
	work(NULL);
}

static pid_t prepare_child(void (*run)(void))
{
	pid_t child;

	share_worker();
	child = fork_paused();
	if (!child)
		run();
	return child;
}

static struct session *following(void)
{
	return RUN(.flags = SPROF_SETUP_FOLLOW);
}

FIXTURE(tree){};

FIXTURE_VARIANT(tree)
{
	void (*run)(void);
};

FIXTURE_VARIANT_ADD(tree, thread){ work_in_thread };
FIXTURE_VARIANT_ADD(tree, grandchild){ work_in_grandchild };

FIXTURE_SETUP(tree)
{
}

FIXTURE_TEARDOWN(tree)
{
}

TEST_F(tree, follows_one_that_exists)
{
	pid_t child = prepare_child(variant->run);
	struct session *s = PREPARE(.flags = SPROF_SETUP_FOLLOW);

	resume(child);
	await_worker();
	session_follow(s, child, 0);
	session_start(s);
	await_samples(s, *worker, 20);
}

TEST_F(tree, follows_one_that_comes_later)
{
	pid_t child = prepare_child(variant->run);
	struct session *s = following();

	session_follow(s, child, 0);
	resume(child);
	await_worker();
	await_samples(s, *worker, 20);
}

TEST(follows_a_daemon_past_its_double_fork)
{
	pid_t child = prepare_child(work_in_daemon);
	struct session *s = following();

	session_follow(s, child, 0);
	resume(child);
	EXPECT_EQ(0, reap(child));
	await_worker();
	await_samples(s, *worker, 20);
	*worker = 0;
}

TEST(samples_nobody_else)
{
	pid_t child = prepare_child(compute_for_ever);
	struct session *s = following();

	session_follow(s, child, 0);
	resume(child);
	if (!fork_child())
		compute_for_ever();
	session_compute(s, 100);
	session_stop(s);
	EXPECT_EQ(s->samples->len, samples_of(s, child));
	EXPECT_EQ(0, session_tally(s, ALL_CPUS).idle);
}

TEST(leaves_out_a_caller_that_is_a_descendant)
{
	pid_t root = getpid(), caller = fork_child();

	if (!caller) {
		struct session *s = following();

		session_follow(s, root, 0);
		session_compute(s, 100);
		session_stop(s);
		_exit(samples_of(s, root) != s->samples->len);
	}
	while (waitpid(caller, &root, WNOHANG) != caller)
		spin(100000);
	EXPECT_EQ(0, root);
}

TEST(from_exec_holds_off_until_the_exec)
{
	const struct sprof_sample *sample;
	struct session *s = following();
	pid_t child = fork_paused();

	if (!child) {
		burn(0.2);
		exec_tower(workload("tower"));
	}
	session_follow(s, child, SPROF_FOLLOW_FROM_EXEC);
	resume(child);
	await_samples(s, child, 20);
	for_each_record(sample, s->samples)
		ASSERT_STREQ("tower", sample->comm);
}

TEST(counts_threads_until_they_are_reaped)
{
	pid_t child = prepare_child(work_in_thread);
	struct session *s = following();

	session_follow(s, child, 0);
	session_follow(s, child, 0);
	EXPECT_EQ(1, session_stats(s).threads);
	resume(child);
	await_worker();
	EXPECT_EQ(2, session_stats(s).threads);
	end_child(child);
	until(!session_stats(s).threads)
		nap();
	EXPECT_EQ(0, session_stats(s).threads_missed);
	EXPECT_EQ(-ESRCH, CALL(s, FOLLOW, follow, .pid = child));
}

TEST(refuses_what_cannot_be_followed)
{
	EXPECT_EQ(-EBADFD, CALL(PREPARE(), FOLLOW, follow, .pid = getppid()));
	EXPECT_EQ(-ESRCH, CALL(following(), FOLLOW, follow, .pid = 0));
	EXPECT_EQ(-ESRCH, CALL(following(), FOLLOW, follow, .pid = UINT32_MAX));
}

TEST(a_sample_names_its_thread_and_process)
{
	uint64_t before = now(), after;
	pid_t child = prepare_child(work_in_thread);
	const struct sprof_sample *sample;
	struct session *s;

	after = now();
	resume(child);
	await_worker();
	s = RUN();
	await_samples(s, *worker, 20);
	for_each_record(sample, s->samples) {
		if (sample->tid != *worker)
			continue;
		ASSERT_EQ(child, sample->pid);
		ASSERT_STREQ("worker", sample->comm);
		ASSERT_STREQ("leader", sample->process);
		ASSERT_GE(sample->born, before);
		ASSERT_LE(sample->born, after);
	}
}

static bool has_sample(struct session *s, const char *comm, pid_t pid)
{
	const struct sprof_sample *sample;
	bool found = false;

	for_each_record(sample, s->samples) {
		if (strncmp(sample->comm, comm, sizeof(sample->comm)))
			continue;
		must(sample->pid == pid && sample->tid == pid);
		found = true;
	}
	return found;
}

TEST(numbers_are_those_of_the_openers_namespace)
{
	pid_t inner;

	share_worker();
	if (!fork_child())
		work(NULL);
	await_worker();
	if (unshare(CLONE_NEWPID))
		SKIP(return, "this kernel has no PID namespaces");
	inner = fork_child();
	if (!inner) {
		struct session *s;

		prctl(PR_SET_NAME, "inner");
		s = RUN();
		until(has_sample(s, "inner", 1) && has_sample(s, "worker", 0)) {
			session_compute(s, 10);
			session_read(s);
		}
		_exit(0);
	}
	EXPECT_EQ(0, reap(inner));
}

TEST_HARNESS_MAIN
