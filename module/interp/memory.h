/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that walk.c needs from the kernel, which is mostly to read objects that are scattered
 * over the current process's heap. The tests have another file of this name.
 *
 * Any context, with interrupts and page faults off. See unwind/window.h for why each page is
 * looked up first.
 */
#ifndef SPROF_INTERP_MEMORY_H
#define SPROF_INTERP_MEMORY_H

#include <linux/atomic.h>
#include <linux/bitops.h>
#include <linux/minmax.h>
#include <linux/uaccess.h>

#include "unwind/window.h"

#define SPROF_HEAP_REGIONS 16

/* The tables of pages that one walk has met. They may be freed once interrupts are on. */
struct sprof_heap {
	unsigned long
		regions[SPROF_HEAP_REGIONS]; /* the last address of each, or 0 */
	pte_t *ptes[SPROF_HEAP_REGIONS]; /* NULL for a huge page */
	unsigned int faults;
	unsigned int descents;
};

static inline void sprof_heap_reset(struct sprof_heap *heap)
{
	memset(heap->regions, 0, sizeof(heap->regions));
	heap->faults = 0;
	heap->descents = 0;
}

/* Are these @size bytes all ordinary memory that is present? @size is not 0. */
bool sprof_heap_reach(struct sprof_heap *heap, u64 address, size_t size);

static __always_inline bool sprof_heap_in_one_page(u64 address, size_t size)
{
	return offset_in_page(address) + size <= PAGE_SIZE;
}

/*
 * If this returns true, then sprof_heap_load() may read those bytes, and the rest of their
 * page if they lie in one. Nothing may be called until sprof_heap_close().
 */
static __always_inline bool sprof_heap_open(struct sprof_heap *heap,
					    u64 address, size_t size)
{
	unsigned long i = (address >> PMD_SHIFT) % SPROF_HEAP_REGIONS;

	if (unlikely(heap->regions[i] != (address | ~PMD_MASK) ||
		     !sprof_heap_in_one_page(address, size))) {
		if (!sprof_heap_reach(heap, address, size))
			return false;
	} else if (heap->ptes[i] &&
		   !sprof_pte_is_memory(heap->ptes[i] + pte_index(address))) {
		return false;
	}
	return user_read_access_begin((const void __user *)address, size);
}

static __always_inline bool sprof_heap_load(struct sprof_heap *heap,
					    u64 address, u64 *value)
{
	unsafe_get_user(*value, (const u64 __user *)address, fault);
	return true;
fault:
	return false;
}

void sprof_heap_fault(struct sprof_heap *heap);

/* Returns @loaded, which says whether every load worked. */
static __always_inline bool sprof_heap_close(struct sprof_heap *heap,
					     bool loaded)
{
	user_read_access_end();
	if (unlikely(!loaded))
		sprof_heap_fault(heap);
	return loaded;
}

bool sprof_heap_copy(struct sprof_heap *heap, void *to, u64 from, size_t size);

#endif
