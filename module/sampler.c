// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bounds.h"
#include "sampler.h"

/* Bits past the last possible CPU name no online one, and are ignored. */
static int read_cpus(struct cpumask *wanted, const struct sprof_setup *arg)
{
	const u8 __user *bytes = u64_to_user_ptr(arg->cpus);
	unsigned int cpu;
	u8 byte;

	if (!arg->cpus_bytes) {
		cpumask_copy(wanted, cpu_possible_mask);
		return arg->cpus ? -EINVAL : 0;
	}
	for_each_possible_cpu(cpu) {
		if (cpu / 8 >= arg->cpus_bytes)
			break;
		if (get_user(byte, bytes + cpu / 8))
			return -EFAULT;
		if (byte & BIT(cpu % 8))
			cpumask_set_cpu(cpu, wanted);
	}
	return 0;
}

static size_t longest_record(const struct sprof_sampler *sampler)
{
	return SPROF_MAX_SAMPLE_BASE + sampler->depth * sizeof(u64) +
	       sampler->copy_bytes;
}

/* A profiler that sets off the OOM killer has changed what it measures. */
static bool affordable(const struct sprof_sampler *sampler, unsigned int rings)
{
	u64 bytes =
		(u64)rings * (sampler->ring_bytes + longest_record(sampler));

	return bytes >> PAGE_SHIFT <= si_mem_available() / 2;
}

int sprof_sampler_add_cpu(struct sprof_sampler *sampler, unsigned int number)
{
	struct sprof_cpu *cpu = per_cpu_ptr(sampler->cpus, number);

	WRITE_ONCE(cpu->used, true);
	if (cpu->ring.size)
		return 0;
	cpu->walk.maps = &sampler->maps;
	if (!cpu->walk.cache)
		cpu->walk.cache = kvzalloc_node(sizeof(*cpu->walk.cache),
						GFP_KERNEL_ACCOUNT,
						cpu_to_node(number));
	if (!cpu->walk.cache || !affordable(sampler, 1))
		return -ENOMEM;
	return sprof_ring_init(&cpu->ring, sampler->ring_bytes,
			       longest_record(sampler));
}

static void free_cpus(struct sprof_sampler *sampler)
{
	unsigned int number;

	for_each_possible_cpu(number) {
		struct sprof_cpu *cpu = per_cpu_ptr(sampler->cpus, number);

		sprof_ring_deinit(&cpu->ring);
		kvfree(cpu->walk.cache);
	}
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
	if (!affordable(sampler, online))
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

	sprof_notes_init(&sampler->notes);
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
		threads = sprof_threads_create();
	if (IS_ERR(threads))
		return PTR_ERR(threads);
	sampler->threads = threads;
	return 0;
}

static int init(struct sprof_sampler *sampler, const struct sprof_setup *arg)
{
	int err = read_cpus(sampler->wanted, arg) ?: allocate_cpus(sampler);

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
	sampler->from = U64_MAX;
	sampler->until = U64_MAX;
	sampler->follows = arg->flags & SPROF_SETUP_FOLLOW;
	sampler->depth = arg->depth;
	sampler->copy_bytes = arg->copy_bytes;
	sampler->ring_bytes = ALIGN_DOWN(arg->ring_bytes, PAGE_SIZE);
	if (zalloc_cpumask_var(&sampler->wanted, GFP_KERNEL))
		err = init(sampler, arg);
	if (!err)
		return sampler;
	free_cpumask_var(sampler->wanted);
	kvfree(sampler);
	return ERR_PTR(err);
}

/* Its sources are gone. */
void sprof_sampler_destroy(struct sprof_sampler *sampler)
{
	deinit_naming(sampler);
	sprof_threads_destroy(sampler->threads);
	free_cpus(sampler);
	free_cpumask_var(sampler->wanted);
	kvfree(sampler);
}
