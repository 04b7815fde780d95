// SPDX-License-Identifier: GPL-2.0
#include <linux/instrumented.h>

#include "interp/memory.h"

/* A page can be present and still fault, and each fault takes microseconds. */
#define MAX_FAULTS 8

/* A process can place its objects so that each takes a descent of the page tables. */
#define MAX_DESCENTS 4096

static bool reach_page(struct sprof_heap *heap, unsigned long address)
{
	unsigned long i = (address >> PMD_SHIFT) % SPROF_HEAP_REGIONS;

	if (heap->regions[i] != (address | ~PMD_MASK)) {
		heap->regions[i] = 0;
		if (heap->faults > MAX_FAULTS ||
		    ++heap->descents > MAX_DESCENTS ||
		    !sprof_find_page_table(address, &heap->ptes[i]))
			return false;
		heap->regions[i] = address | ~PMD_MASK;
	}
	return !heap->ptes[i] ||
	       sprof_pte_is_memory(heap->ptes[i] + pte_index(address));
}

/* An address that is out of range fails before the sum below can wrap. */
bool sprof_heap_reach(struct sprof_heap *heap, u64 address, size_t size)
{
	u64 page = untagged_addr(address) & PAGE_MASK;

	do {
		if (!reach_page(heap, page))
			return false;
		page += PAGE_SIZE;
	} while (page < untagged_addr(address) + size);
	return true;
}

void sprof_heap_fault(struct sprof_heap *heap)
{
	if (++heap->faults > MAX_FAULTS)
		memset(heap->regions, 0, sizeof(heap->regions));
}

bool sprof_heap_copy(struct sprof_heap *heap, void *to, u64 from, size_t size)
{
	const void __user *source = (const void __user *)from;

	if (!sprof_heap_reach(heap, from, size) || !access_ok(source, size))
		return false;
	instrument_write(to, size);
	if (!raw_copy_from_user(to, source, size))
		return true;
	sprof_heap_fault(heap);
	return false;
}
