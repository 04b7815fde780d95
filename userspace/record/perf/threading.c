// SPDX-License-Identifier: GPL-2.0
#include "record/perf/threading.h"

#include <linux/sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"

/* Well under the default, which is 0.7 to 3 ms. */
#define SHORT_SLICE (300 * NS_PER_US)

/* struct sched_attr, whose header clashes with libc's. */
struct scheduling {
	uint32_t size;
	uint32_t policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t slice;
	uint64_t deadline;
	uint64_t period;
};

/* The recorder takes its signals from a descriptor, so no thread may accept one. */
GThread *threading_start(const char *name, GThreadFunc run, void *data)
{
	sigset_t all, old;
	GThread *thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	thread = g_thread_try_new(name, run, data, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return thread;
}

/* False for a policy that the user has chosen, as with chrt, which stays. */
static bool get_scheduling(pid_t tid, struct scheduling *now)
{
	return !syscall(SYS_sched_getattr, tid, now, sizeof(*now), 0) &&
	       now->policy == SCHED_NORMAL;
}

void threading_raise_priority(void)
{
	struct scheduling now = {};

	threading_set_nice(PRIO_MIN);
	if (!get_scheduling(0, &now))
		return;
	now.slice = SHORT_SLICE;
	syscall(SYS_sched_setattr, 0, &now, 0);
}

void threading_hurry(pid_t tid)
{
	struct scheduling now = {};

	if (!get_scheduling(tid, &now) || now.nice == PRIO_MIN)
		return;
	now.nice = PRIO_MIN;
	now.flags |= SCHED_FLAG_RESET_ON_FORK;
	syscall(SYS_sched_setattr, tid, &now, 0);
}

void threading_set_nice(int nice)
{
	setpriority(PRIO_PROCESS, gettid(), nice);
}
