/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session's memory is charged to the cgroup of the task that set it up. In an
 * ioctl, GFP_KERNEL_ACCOUNT is enough. Allocations in any other task must also
 * use set_active_memcg().
 */
#ifndef SPROF_MEMCG_H
#define SPROF_MEMCG_H

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

/* Another reference to @memcg, which may be NULL. */
static inline struct mem_cgroup *sprof_memcg_get(struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	if (memcg)
		css_get(&memcg->css);
#endif
	return memcg;
}

/* In pages: the lowest limit of @memcg, which may be NULL, and its ancestors. */
static inline unsigned long sprof_memcg_limit(struct mem_cgroup *memcg)
{
	unsigned long limit = ULONG_MAX;

#ifdef CONFIG_MEMCG
	for (; memcg; memcg = parent_mem_cgroup(memcg))
		limit = min(limit, READ_ONCE(memcg->memory.max));
#endif
	return limit;
}

#endif
