/* SPDX-License-Identifier: GPL-2.0 */
/* All that a session's sources write to, and its lifetime. */
#ifndef SPROF_SAMPLER_H
#define SPROF_SAMPLER_H

#include <linux/cpumask.h>
#include <linux/percpu.h>

#include "ksym.h"
#include "maps.h"
#include "ring.h"
#include "thread.h"
#include "unwind/user.h"

struct sprof_cpu {
	struct sprof_ring ring;
	struct sprof_walk walk;
	bool used; /* sources have run, or will run, here */
	bool busy; /* a capture is under way */
};

struct sprof_sampler {
	struct sprof_cpu __percpu *cpus;
	struct sprof_threads *threads; /* NULL if it has no use for them */
	struct pid_namespace *pid_ns;
	bool follows; /* samples only @threads */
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
};

/* Returns an ERR_PTR. */
struct sprof_sampler *sprof_sampler_create(const struct sprof_setup *arg,
					   struct pid_namespace *pid_ns);
void sprof_sampler_destroy(struct sprof_sampler *sampler);

/* Makes @threads exist. */
int sprof_sampler_track_threads(struct sprof_sampler *sampler);

/* Gives @cpu its ring, if it has none. Without one, its samples are lost. */
int sprof_sampler_add_cpu(struct sprof_sampler *sampler, unsigned int cpu);

#endif
