/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The mappings that this CPU's latest walks have found. A search of the tree costs as much
 * as eight frames, and more in a large process.
 *
 * The entries hold no references. They are used only under mmap_lock, and only while no
 * writer has had that lock since they were found, so none can have been freed or changed.
 * Kernels that do not count the writers search the tree every time.
 */
#ifndef SPROF_UNWIND_VMA_CACHE_H
#define SPROF_UNWIND_VMA_CACHE_H

#include "arch/arch.h"
#include "compat.h"

#define SPROF_CACHED_VMAS 8

struct sprof_vma_cache {
	u64 space;
	u64 expires; /* in jiffies; long before @writes can wrap around */
	unsigned int writes;
	unsigned int count;
	struct vm_area_struct *vmas[SPROF_CACHED_VMAS];
};

/* Both run in any context with interrupts off. This one follows each locking of @mm. */
static __always_inline void sprof_vma_cache_check(struct sprof_vma_cache *cache,
						  struct mm_struct *mm)
{
	u64 space, now;

	if (!SPROF_COUNTS_MMAP_WRITES)
		return;
	space = sprof_arch_space(mm);
	now = get_jiffies_64();
	if (cache->space == space && cache->writes == sprof_mmap_writes(mm) &&
	    time_before64(now, cache->expires))
		return;
	cache->space = space;
	cache->expires = now + HZ;
	cache->writes = sprof_mmap_writes(mm);
	cache->count = 0;
}

/* As vma_lookup(). */
static __always_inline struct vm_area_struct *
sprof_vma_cache_lookup(struct sprof_vma_cache *cache, struct mm_struct *mm,
		       unsigned long address)
{
	struct vm_area_struct *vma;
	unsigned int i;

	if (!SPROF_COUNTS_MMAP_WRITES)
		return vma_lookup(mm, address);
	for (i = 0; i < cache->count; i++) {
		vma = cache->vmas[i];
		if (address >= vma->vm_start && address < vma->vm_end)
			return vma;
	}
	vma = vma_lookup(mm, address);
	if (vma && cache->count < SPROF_CACHED_VMAS)
		cache->vmas[cache->count++] = vma;
	return vma;
}

#endif
