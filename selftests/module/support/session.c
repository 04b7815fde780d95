// SPDX-License-Identifier: GPL-2.0
#include "session.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "workloads/burn.h"

int session_call(struct session *s, unsigned long request, const void *arg)
{
	int result = ioctl(s->fd, request, arg);

	return result < 0 ? -errno : result;
}

struct session *session_open(void)
{
	struct session *s = g_new0(struct session, 1);

	s->fd = open(DEVICE, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	must(s->fd >= 0);
	s->info.size = sizeof(s->info);
	must(!session_call(s, SPROF_IOC_INFO, &s->info));
	s->samples = g_ptr_array_new();
	s->waits = g_ptr_array_new();
	s->open_waits = g_ptr_array_new();
	s->forks = g_ptr_array_new();
	s->args = g_ptr_array_new();
	s->objects = g_ptr_array_new();
	s->maps = g_ptr_array_new();
	s->kmods = g_ptr_array_new();
	s->cgroups = g_ptr_array_new();
	s->latest = g_new0(uint64_t, s->info.nr_cpus);
	return s;
}

struct session *session_prepare(struct plan plan)
{
	struct session *s = session_open();
	struct sprof_setup setup = {
		.size = sizeof(setup),
		.flags = plan.flags,
		.ring_bytes = plan.ring_bytes ?: 4 * MIB,
		.depth = plan.depth ?: 128,
		.copy_bytes = plan.copy_bytes,
		.cgroup = plan.cgroup,
	};
	cpu_set_t cpus = {};
	int result;

	if (plan.this_cpu) {
		int cpu = sched_getcpu();

		move_to_cpu(0, cpu);
		CPU_SET(cpu, &cpus);
		setup.cpus = address_of(&cpus);
		setup.cpus_bytes = sizeof(cpus);
	}
	/* The last case's children may still hold its sessions as they die. */
	until((result = session_call(s, SPROF_IOC_SETUP, &setup)) != -EBUSY)
		nap();
	must(!result);
	must(!CALL(s, SOURCE, source, .type = SPROF_SOURCE_TIMER,
		   .period = plan.period ?: PERIOD,
		   .budget = plan.budget ?: 50));
	return s;
}

struct session *session_run(struct plan plan)
{
	struct session *s = session_prepare(plan);

	session_start(s);
	return s;
}

struct session *session_run_waits(pid_t pid, struct plan plan)
{
	struct session *s;

	plan.flags |= pid ? SPROF_SETUP_FOLLOW : 0;
	s = session_prepare(plan);
	must(CALL(s, SOURCE, source, .type = SPROF_SOURCE_WAIT,
		  .period = plan.period ?: PERIOD, .budget = plan.budget ?: 50,
		  .shift = plan.shift) == 1);
	if (pid)
		session_follow(s, pid, 0);
	session_start(s);
	return s;
}

void session_list_waits(struct session *s)
{
	uint64_t before = now();

	must(!CALL(s, LIST_WAITS, list_waits, .before = before));
	until(session_stats(s).waits_listed == before)
		session_wait(s);
	session_read(s);
}

void session_start(struct session *s)
{
	must(!session_call(s, SPROF_IOC_START, NULL));
}

void session_stop(struct session *s)
{
	must(!session_call(s, SPROF_IOC_STOP, NULL));
	session_read(s);
	until(s->ended)
		session_wait(s);
}

void session_follow(struct session *s, pid_t pid, uint32_t flags)
{
	must(!CALL(s, FOLLOW, follow, .pid = pid, .flags = flags));
}

struct sprof_stats session_stats(struct session *s)
{
	struct sprof_stats stats = { .size = sizeof(stats),
				     .tally_size = sizeof(struct sprof_tally) };

	must(!session_call(s, SPROF_IOC_STATS, &stats));
	return stats;
}

struct sprof_tally session_source_tally(struct session *s, int cpu, int source)
{
	uint32_t room = s->info.nr_cpus * s->info.max_sources;
	g_autofree struct sprof_tally *all = g_new(struct sprof_tally, room);
	struct sprof_stats stats = { .size = sizeof(stats),
				     .tallies = address_of(all),
				     .tally_size = sizeof(*all),
				     .nr_tallies = room };
	struct sprof_tally sum = {};

	must(!session_call(s, SPROF_IOC_STATS, &stats));
	for (struct sprof_tally *t = all; t < all + stats.nr_tallies; t++) {
		if ((cpu != ALL_CPUS && t->cpu != cpu) ||
		    (source != ALL_SOURCES && t->source != source))
			continue;
		sum.taken += t->taken;
		sum.lost += t->lost;
		sum.lost_weight += t->lost_weight;
		sum.idle += t->idle;
		sum.idle_weight += t->idle_weight;
		sum.late += t->late;
		sum.slowed += t->slowed;
		sum.cost += t->cost;
		sum.unsampled += t->unsampled;
		sum.failures += t->failures;
		sum.owed += t->owed;
		sum.hindered += t->hindered;
		sum.shift = MAX(sum.shift, t->shift);
	}
	return sum;
}

struct sprof_tally session_tally(struct session *s, int cpu)
{
	return session_source_tally(s, cpu, ALL_SOURCES);
}

void session_compute(struct session *s, unsigned int count)
{
	uint64_t goal = session_tally(s, ALL_CPUS).taken + count;

	until(session_tally(s, ALL_CPUS).taken >= goal)
		spin(500000);
}

uint64_t session_ticks(struct session *s, int cpu)
{
	struct sprof_tally tally = session_tally(s, cpu);

	return tally.taken + tally.idle;
}

void await_ticks(struct session *s, int cpu, unsigned int count)
{
	uint64_t goal = session_ticks(s, cpu) + count;

	until(session_ticks(s, cpu) >= goal)
		nap();
}
