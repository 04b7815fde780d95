// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bounds.h"
#include "memcg.h"
#include "sampler.h"

/* Room for a stack copy, in the half that copies may fill. */
#define NESTED_RING_BYTES SZ_512K

/* The flush waits for the reader, so it needs room for only a few stack copies. */
#define FLUSH_RING_BYTES SZ_2M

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
	       sampler->copy_bytes +
	       (sampler->interprets ? SPROF_MAX_INTERPRETED_BYTES : 0);
}

/* A profiler that sets off the OOM killer has changed what it measures. */
static bool affordable(const struct sprof_sampler *sampler, u64 bytes)
{
	u64 pages = bytes >> PAGE_SHIFT;

	return pages <= si_mem_available() / 2 &&
	       pages <= sprof_memcg_limit(sampler->memcg) / 2;
}

static int add_context(struct sprof_sampler *sampler,
		       struct sprof_context *context, size_t ring_bytes,
		       int node)
{
	if (context->ring.size)
		return 0;
	context->walk.maps = &sampler->maps;
	context->walk.more_stacks = sampler->more_stacks;
	if (!context->walk.cache) {
		sprof_mmap_unlock_init(&context->walk.unlock);
		context->walk.cache = kvzalloc_node(
			sizeof(*context->walk.cache), GFP_KERNEL_ACCOUNT, node);
	}
	if (sampler->interprets && !context->interp)
		context->interp = sprof_interp_create(&sampler->layouts,
						      &context->walk,
						      sampler->depth, node);
	if (!context->walk.cache || (sampler->interprets && !context->interp) ||
	    !affordable(sampler, ring_bytes + longest_record(sampler)))
		return -ENOMEM;
	return sprof_ring_init(&context->ring, ring_bytes,
			       longest_record(sampler));
}

int sprof_sampler_add_cpu(struct sprof_sampler *sampler, unsigned int number)
{
	struct sprof_cpu *cpu = per_cpu_ptr(sampler->cpus, number);
	struct mem_cgroup *old = set_active_memcg(sampler->memcg);
	size_t bytes = sampler->ring_bytes;
	int err, node = cpu_to_node(number);

	WRITE_ONCE(cpu->used, true);
	err = add_context(sampler, &cpu->contexts[0], bytes, node);
	if (!err && sampler->nests)
		err = add_context(sampler, &cpu->contexts[1],
				  min_t(size_t, bytes, NESTED_RING_BYTES),
				  node);
	set_active_memcg(old);
	return err;
}

int sprof_sampler_add_flush_context(struct sprof_sampler *sampler)
{
	return add_context(sampler, &sampler->flush_context,
			   min_t(size_t, sampler->ring_bytes, FLUSH_RING_BYTES),
			   NUMA_NO_NODE);
}

static void deinit_context(struct sprof_context *context)
{
	kvfree(context->interp);
	if (!context->walk.cache)
		return;
	sprof_mmap_unlock_deinit(&context->walk.unlock);
	sprof_ring_deinit(&context->ring);
	kvfree(context->walk.cache);
}

static void free_cpus(struct sprof_sampler *sampler)
{
	struct sprof_context *context;
	unsigned int number;

	for_each_possible_cpu(number)
		for_each_context(per_cpu_ptr(sampler->cpus, number), context)
			deinit_context(context);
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

static int init_sideband(struct sprof_sampler *sampler)
{
	int err;

	sprof_sideband_init(&sampler->sideband, sampler->memcg);
	err = sprof_objects_init(&sampler->objects, &sampler->sideband);
	if (err)
		return err;
	err = sprof_maps_init(&sampler->maps, &sampler->objects,
			      &sampler->sideband);
	if (err)
		goto objects;
	err = sprof_kmod_watch_init(&sampler->kmods, &sampler->sideband);
	if (!err)
		return 0;
	sprof_maps_deinit(&sampler->maps);
objects:
	sprof_objects_deinit(&sampler->objects);
	return err;
}

/* Each part is torn down before the one that it writes to. */
static void deinit_sideband(struct sprof_sampler *sampler)
{
	sprof_cgroups_deinit(&sampler->cgroups);
	sprof_kmod_watch_deinit(&sampler->kmods);
	sprof_maps_deinit(&sampler->maps);
	sprof_objects_deinit(&sampler->objects);
	sprof_sideband_deinit(&sampler->sideband);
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
	err = err ?: init_sideband(sampler);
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
	sampler->seed = get_random_u64();
	sampler->follows = arg->flags & SPROF_SETUP_FOLLOW;
	sampler->names = arg->flags & SPROF_SETUP_NAMES;
	sampler->more_stacks = arg->flags & SPROF_SETUP_MORE_STACKS;
	sampler->tasks = arg->flags & SPROF_SETUP_TASKS;
	sampler->interprets = arg->flags & SPROF_SETUP_INTERPRETERS;
	sprof_layouts_init(&sampler->layouts);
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

/* The caller has destroyed all sources. */
void sprof_sampler_destroy(struct sprof_sampler *sampler)
{
	deinit_sideband(sampler);
	sprof_threads_destroy(sampler->threads);
	deinit_context(&sampler->flush_context);
	free_cpus(sampler);
	sprof_layouts_deinit(&sampler->layouts);
	free_cpumask_var(sampler->wanted);
	mem_cgroup_put(sampler->memcg);
	kvfree(sampler);
}
