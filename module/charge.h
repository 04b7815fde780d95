/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session's memory is charged to the cgroup of whoever set it up. In an ioctl
 * GFP_KERNEL_ACCOUNT does that. What is allocated on another task's time goes
 * between two calls of set_active_memcg() as well.
 */
#ifndef SPROF_CHARGE_H
#define SPROF_CHARGE_H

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
