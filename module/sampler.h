/* SPDX-License-Identifier: GPL-2.0 */
/* All that a session's sources write to, and its lifetime. */
#ifndef SPROF_SAMPLER_H
#define SPROF_SAMPLER_H

#include <linux/cpumask.h>
#include <linux/percpu.h>

#include "cgroup.h"
#include "ksym.h"
#include "maps.h"
#include "ring.h"
#include "thread.h"
#include "unwind/user.h"

/* All that one capture needs. */
struct sprof_lane {
	struct sprof_ring ring;
	struct sprof_walk walk;
	bool busy; /* a capture is under way */
	char symbol[KSYM_SYMBOL_LEN];
};

/*
 * Records are built in place, so an NMI that interrupts a capture cannot share
 * its ring. It takes the second lane, which is small, since that is rare.
 */
struct sprof_cpu {
	struct sprof_lane lanes[2];
	bool used; /* sources have run, or will run, here */
};

#define for_each_lane(cpu, lane)    \
	for ((lane) = (cpu)->lanes; \
	     (lane) < (cpu)->lanes + ARRAY_SIZE((cpu)->lanes); (lane)++)

struct sprof_sampler {
	struct sprof_cpu __percpu *cpus;
	struct sprof_threads *threads; /* NULL if it has no use for them */
	struct pid_namespace *pid_ns;
	struct mem_cgroup *memcg; /* see charge.h */
	bool follows; /* samples only @threads */
	bool names; /* SPROF_SETUP_NAMES */
	bool more_stacks; /* SPROF_SETUP_MORE_STACKS */
	bool nests; /* a source needs the second lanes */
	unsigned int depth;
	unsigned int copy_bytes;
	size_t ring_bytes;
	u64 from; /* when it is sampling; both U64_MAX until they are known */
	u64 until;
	bool waits; /* a source is using the wait in each of @threads */
	atomic_t flushing; /* stopped sources that still have records to write */
	cpumask_var_t wanted;
	struct sprof_notes notes;
	struct sprof_kmod_watch kmods;
	struct sprof_maps maps;
	struct sprof_objects objects;
	struct sprof_cgroups cgroups;
	/* For the sweep of waits, which may run on a CPU that has no ring. */
	struct sprof_lane sweep_lane;
};

static inline bool sprof_sampler_is_on(const struct sprof_sampler *sampler,
				       u64 now)
{
	return now >= READ_ONCE(sampler->from) &&
	       now < READ_ONCE(sampler->until);
}

/* Adds to @cpus those of a caller's bitmap, as struct sprof_setup has one. */
int sprof_read_cpus(struct cpumask *cpus, u64 bitmap, u32 size);

/* Returns an ERR_PTR. */
struct sprof_sampler *sprof_sampler_create(const struct sprof_setup *arg,
					   struct pid_namespace *pid_ns);
void sprof_sampler_destroy(struct sprof_sampler *sampler);

/* Makes @threads exist. */
int sprof_sampler_track_threads(struct sprof_sampler *sampler);

/* Gives @sweep_lane its ring, if it has none. */
int sprof_sampler_add_sweep_lane(struct sprof_sampler *sampler);

/* Gives @cpu its ring, if it has none. Without one, its samples are lost. */
int sprof_sampler_add_cpu(struct sprof_sampler *sampler, unsigned int cpu);

#endif
