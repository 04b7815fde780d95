/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state that a session's sources share: rings, objects, threads and
 * settings.
 */
#ifndef SPROF_SAMPLER_H
#define SPROF_SAMPLER_H

#include <linux/cpumask.h>
#include <linux/percpu.h>

#include "cgroup.h"
#include "interp/capture.h"
#include "interp/layout.h"
#include "ksym.h"
#include "object/maps.h"
#include "ring.h"
#include "thread.h"
#include "unwind/user.h"

/*
 * The ring and scratch space of one capture at a time, like a perf recursion
 * context.
 */
struct sprof_context {
	struct sprof_ring ring;
	struct sprof_walk walk;
	struct sprof_interp *interp; /* with SPROF_SETUP_INTERPRETERS */
	bool busy; /* a capture is under way */
	char symbol[KSYM_SYMBOL_LEN];
};

/*
 * Records are built in place, so an NMI that interrupts a capture cannot share
 * its ring. It uses the second context, whose ring is small because that is
 * rare.
 */
struct sprof_cpu {
	struct sprof_context contexts[2];
	bool used; /* sources have run, or will run, here */
};

#define for_each_context(cpu, context)                                  \
	for ((context) = (cpu)->contexts;                               \
	     (context) < (cpu)->contexts + ARRAY_SIZE((cpu)->contexts); \
	     (context)++)

struct sprof_sampler {
	struct sprof_cpu __percpu *cpus;
	struct sprof_threads *threads; /* NULL if it has no use for them */
	struct pid_namespace *pid_ns;
	struct mem_cgroup *memcg; /* see memcg.h */
	bool follows; /* samples only @threads */
	bool names; /* SPROF_SETUP_NAMES */
	bool more_stacks; /* SPROF_SETUP_MORE_STACKS */
	bool tasks; /* SPROF_SETUP_TASKS */
	bool interprets; /* SPROF_SETUP_INTERPRETERS */
	bool nests; /* a source needs the second contexts */
	unsigned int depth;
	unsigned int copy_bytes;
	size_t ring_bytes;
	u64 from; /* the sampled interval; each U64_MAX until known */
	u64 until;
	u64 seed; /* of the ticks, which count from @from */
	bool has_timer; /* a timer source has started */
	struct sprof_waits *waits; /* the source that uses each thread's wait */
	u64 waits_listed;
	bool urgent; /* see sprof_sampler_urge_reader() */
	atomic_t flushing; /* stopped sources that still have records to write */
	cpumask_var_t wanted;
	struct sprof_sideband sideband;
	struct sprof_kmod_watch kmods;
	struct sprof_maps maps;
	struct sprof_objects objects;
	struct sprof_layouts layouts;
	struct sprof_cgroups cgroups;
	struct sprof_thread_watcher watcher;
	/* For the worker that reports waits, which may run on a CPU that has no ring. */
	struct sprof_context flush_context;
};

static inline bool sprof_sampler_is_on(const struct sprof_sampler *sampler,
				       u64 now)
{
	return now >= READ_ONCE(sampler->from) &&
	       now < READ_ONCE(sampler->until);
}

/* Has poll() report input until a read() begins, however little the rings hold. */
static inline void sprof_sampler_urge_reader(struct sprof_sampler *sampler)
{
	/* Pairs with put_all(). */
	smp_store_release(&sampler->urgent, true);
	sprof_sideband_wake(&sampler->sideband);
}

/* Adds to @cpus those of a caller's bitmap, as struct sprof_setup has one. */
int sprof_read_cpus(struct cpumask *cpus, u64 bitmap, u32 size);

/* Returns an ERR_PTR. */
struct sprof_sampler *sprof_sampler_create(const struct sprof_setup *arg,
					   struct pid_namespace *pid_ns);
void sprof_sampler_destroy(struct sprof_sampler *sampler);

/* Creates @threads, if it does not exist yet. */
int sprof_sampler_track_threads(struct sprof_sampler *sampler);

/* Gives @flush_context its ring, if it has none. */
int sprof_sampler_add_flush_context(struct sprof_sampler *sampler);

/* Gives @cpu its ring, if it has none. Without one, its samples are lost. */
int sprof_sampler_add_cpu(struct sprof_sampler *sampler, unsigned int cpu);

#endif
