// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bounds.h"
#include "charge.h"
#include "sampler.h"

/* Room for a stack copy, in the half that copies may fill. */
#define NESTED_RING_BYTES SZ_512K

/* The sweep waits for its reader, so it needs room for only a few copies. */
#define SWEEP_RING_BYTES SZ_2M

/* Bits past the last possible CPU name no online one, and are ignored. */
int sprof_read_cpus(struct cpumask *cpus, u64 bitmap, u32 size)
{
	const u8 __user *bytes = u64_to_user_ptr(bitmap);
	unsigned int cpu;
	u8 byte;

	if (!size) {
		cpumask_copy(cpus, cpu_possible_mask);
		return bitmap ? -EINVAL : 0;
	}
	for_each_possible_cpu(cpu) {
		if (cpu / 8 >= size)
			break;
		if (get_user(byte, bytes + cpu / 8))
			return -EFAULT;
		if (byte & BIT(cpu % 8))
			cpumask_set_cpu(cpu, cpus);
	}
	return 0;
}

static size_t longest_record(const struct sprof_sampler *sampler)
{
	return SPROF_MAX_SAMPLE_BASE + sampler->depth * sizeof(u64) +
	       sampler->copy_bytes;
}

/* A profiler that sets off the OOM killer has changed what it measures. */
static bool affordable(const struct sprof_sampler *sampler, u64 bytes)
{
	u64 pages = bytes >> PAGE_SHIFT;

	return pages <= si_mem_available() / 2 &&
	       pages <= sprof_memcg_limit(sampler->memcg) / 2;
}

static int add_lane(struct sprof_sampler *sampler, struct sprof_lane *lane,
		    size_t ring_bytes, int node)
{
	if (lane->ring.size)
		return 0;
	lane->walk.maps = &sampler->maps;
	lane->walk.more_stacks = sampler->more_stacks;
	if (!lane->walk.cache) {
		sprof_hold_init(&lane->walk.hold);
		lane->walk.cache = kvzalloc_node(sizeof(*lane->walk.cache),
						 GFP_KERNEL_ACCOUNT, node);
	}
	if (!lane->walk.cache ||
	    !affordable(sampler, ring_bytes + longest_record(sampler)))
		return -ENOMEM;
	return sprof_ring_init(&lane->ring, ring_bytes,
			       longest_record(sampler));
}

int sprof_sampler_add_cpu(struct sprof_sampler *sampler, unsigned int number)
{
	struct sprof_cpu *cpu = per_cpu_ptr(sampler->cpus, number);
	struct mem_cgroup *old = set_active_memcg(sampler->memcg);
	size_t bytes = sampler->ring_bytes;
	int err, node = cpu_to_node(number);

	WRITE_ONCE(cpu->used, true);
	err = add_lane(sampler, &cpu->lanes[0], bytes, node);
	if (!err && sampler->nests)
		err = add_lane(sampler, &cpu->lanes[1],
			       min_t(size_t, bytes, NESTED_RING_BYTES), node);
	set_active_memcg(old);
	return err;
}

int sprof_sampler_add_sweep_lane(struct sprof_sampler *sampler)
{
	return add_lane(sampler, &sampler->sweep_lane,
			min_t(size_t, sampler->ring_bytes, SWEEP_RING_BYTES),
			NUMA_NO_NODE);
}

static void free_lane(struct sprof_lane *lane)
{
	if (!lane->walk.cache)
		return;
	sprof_hold_deinit(&lane->walk.hold);
	sprof_ring_deinit(&lane->ring);
	kvfree(lane->walk.cache);
}

static void free_cpus(struct sprof_sampler *sampler)
{
	struct sprof_lane *lane;
	unsigned int number;

	for_each_possible_cpu(number)
		for_each_lane(per_cpu_ptr(sampler->cpus, number), lane)
			free_lane(lane);
	free_percpu(sampler->cpus);
}

/* A CPU that comes online meanwhile gets its ring when sampling starts. */
static int allocate_cpus(struct sprof_sampler *sampler)
{
	unsigned int cpu, online = 0;
	int err;

	for_each_cpu_and(cpu, sampler->wanted, cpu_online_mask)
		online++;
	if (!online)
		return -ENODEV;
	if (!affordable(sampler, online * (sampler->ring_bytes +
					   longest_record(sampler))))
		return -ENOMEM;
	sampler->cpus = alloc_percpu_gfp(struct sprof_cpu, GFP_KERNEL_ACCOUNT);
	if (!sampler->cpus)
		return -ENOMEM;
	for_each_cpu_and(cpu, sampler->wanted, cpu_online_mask) {
		err = sprof_sampler_add_cpu(sampler, cpu);
		if (err) {
			free_cpus(sampler);
			return err;
		}
	}
	return 0;
}

static int init_naming(struct sprof_sampler *sampler)
{
	int err;

	sprof_notes_init(&sampler->notes, sampler->memcg);
	err = sprof_objects_init(&sampler->objects, &sampler->notes);
	if (err)
		return err;
	err = sprof_maps_init(&sampler->maps, &sampler->objects,
			      &sampler->notes);
	if (err)
		goto objects;
	err = sprof_kmod_watch_init(&sampler->kmods, &sampler->notes);
	if (!err)
		return 0;
	sprof_maps_deinit(&sampler->maps);
objects:
	sprof_objects_deinit(&sampler->objects);
	return err;
}

/* Each part goes before the one that it writes to. */
static void deinit_naming(struct sprof_sampler *sampler)
{
	sprof_cgroups_deinit(&sampler->cgroups);
	sprof_kmod_watch_deinit(&sampler->kmods);
	sprof_maps_deinit(&sampler->maps);
	sprof_objects_deinit(&sampler->objects);
	sprof_notes_deinit(&sampler->notes);
	/* irq_work_sync() misses a work that was running on two CPUs at once. */
	synchronize_rcu();
}

int sprof_sampler_track_threads(struct sprof_sampler *sampler)
{
	struct sprof_threads *threads = sampler->threads;

	if (!threads)
		threads = sprof_threads_create(sampler->memcg);
	if (IS_ERR(threads))
		return PTR_ERR(threads);
	sampler->threads = threads;
	return 0;
}

static int init(struct sprof_sampler *sampler, const struct sprof_setup *arg)
{
	int err = sprof_read_cpus(sampler->wanted, arg->cpus, arg->cpus_bytes);

	err = err ?: allocate_cpus(sampler);
	if (err)
		return err;
	if (sampler->follows)
		err = sprof_sampler_track_threads(sampler);
	err = err ?: init_naming(sampler);
	if (err) {
		sprof_threads_destroy(sampler->threads);
		free_cpus(sampler);
	}
	return err;
}

struct sprof_sampler *sprof_sampler_create(const struct sprof_setup *arg,
					   struct pid_namespace *pid_ns)
{
	struct sprof_sampler *sampler;
	int err = -ENOMEM;

	sampler = kvzalloc(sizeof(*sampler), GFP_KERNEL_ACCOUNT);
	if (!sampler)
		return ERR_PTR(err);
	sampler->pid_ns = pid_ns;
	sampler->memcg = get_mem_cgroup_from_mm(current->mm);
	sampler->from = U64_MAX;
	sampler->until = U64_MAX;
	sampler->follows = arg->flags & SPROF_SETUP_FOLLOW;
	sampler->names = arg->flags & SPROF_SETUP_NAMES;
	sampler->more_stacks = arg->flags & SPROF_SETUP_MORE_STACKS;
	sampler->cgroups.only = arg->cgroup;
	sampler->depth = arg->depth;
	sampler->copy_bytes = arg->copy_bytes;
	sampler->ring_bytes = ALIGN_DOWN(arg->ring_bytes, PAGE_SIZE);
	if (zalloc_cpumask_var(&sampler->wanted, GFP_KERNEL))
		err = init(sampler, arg);
	if (!err)
		return sampler;
	free_cpumask_var(sampler->wanted);
	mem_cgroup_put(sampler->memcg);
	kvfree(sampler);
	return ERR_PTR(err);
}

/* Its sources are gone. */
void sprof_sampler_destroy(struct sprof_sampler *sampler)
{
	deinit_naming(sampler);
	sprof_threads_destroy(sampler->threads);
	free_lane(&sampler->sweep_lane);
	free_cpus(sampler);
	free_cpumask_var(sampler->wanted);
	mem_cgroup_put(sampler->memcg);
	kvfree(sampler);
}
