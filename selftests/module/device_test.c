// SPDX-License-Identifier: GPL-2.0
/* Who may open the device, and what closing it ends. */
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/syscall.h>

#include "support/object.h"

#define NOBODY 65534

static int try_open(void)
{
	return open(DEVICE, O_RDONLY) < 0 ? -errno : 0;
}

static void use_capabilities(uint64_t set)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3
	};
	struct __user_cap_data_struct data[2];

	must(!syscall(SYS_capget, &header, data));
	data[0].effective = data[0].permitted & set;
	data[1].effective = data[1].permitted & (set >> 32);
	must(!syscall(SYS_capset, &header, data));
}

TEST(refuses_an_unprivileged_user)
{
	ASSERT_EQ(0, setresgid(NOBODY, NOBODY, NOBODY));
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, NOBODY));
	EXPECT_EQ(-EACCES, try_open());
}

/* Root owns the node, so these get past its mode and to the module. */
TEST(needs_both_capabilities_and_no_other)
{
	use_capabilities(0);
	EXPECT_EQ(-EPERM, try_open());
	use_capabilities(~(1ULL << CAP_SYS_ADMIN));
	EXPECT_EQ(-EPERM, try_open());
	use_capabilities(~(1ULL << CAP_SYSLOG));
	EXPECT_EQ(-EPERM, try_open());
	use_capabilities(1ULL << CAP_SYS_ADMIN | 1ULL << CAP_SYSLOG);
	EXPECT_EQ(0, try_open());
}

TEST(refuses_the_root_of_a_user_namespace)
{
	if (unshare(CLONE_NEWUSER))
		SKIP(return, "this kernel allows no user namespaces");
	EXPECT_EQ(-EPERM, try_open());
}

TEST(sessions_do_not_disturb_each_other)
{
	struct session *first = RUN(), *second = RUN();

	session_compute(first, 20);
	session_stop(first);
	close(first->fd);
	/* The first has a head start, of however long the second took to open. */
	session_compute(second, first->samples->len + 100);
	session_stop(second);
	EXPECT_GT(samples_of(first, getpid()), 0);
	EXPECT_GT(second->samples->len, first->samples->len);
}

/* With unread records, pins, a table, copies and a followed process. */
static struct session *busy_session(struct tower *tower)
{
	struct session *s =
		RUN(.flags = SPROF_SETUP_FOLLOW, .copy_bytes = 4096);

	*tower = tower_start(s, workload("tower"));
	must(!object_set_table(s, tower->object, &(struct sprof_rows){}));
	end_child(tower_start_copy(s).pid);
	session_compute(s, 20);
	return s;
}

static void expect_reload(struct __test_metadata *_metadata)
{
	ASSERT_TRUE(getenv("SPROF_KO"));
	ASSERT_EQ(0, remove_module("sprof"));
	EXPECT_EQ(-ENOENT, try_open());
	/* Whatever was left armed would now run freed code. */
	usleep(1100000);
	ASSERT_EQ(0, insert_module(getenv("SPROF_KO")));
	session_compute(RUN(), 10);
}

TEST(closing_a_running_session_lets_the_module_go)
{
	struct tower tower;
	struct session *s = busy_session(&tower);

	EXPECT_EQ(-EWOULDBLOCK, remove_module("sprof"));
	close(s->fd);
	expect_reload(_metadata);
	end_child(tower.pid);
}

TEST(killing_the_owner_lets_the_module_go)
{
	pid_t owner = fork_child();
	struct tower tower;

	if (!owner) {
		busy_session(&tower);
		raise(SIGKILL);
	}
	ASSERT_EQ(128 + SIGKILL, reap(owner));
	expect_reload(_metadata);
}

TEST_HARNESS_MAIN
