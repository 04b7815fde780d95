/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which user memory may be read. A stack pointer, a frame pointer or the end of a
 * copy can lead into a device's registers, where a read has side effects or raises
 * a machine check. The page tables tell, and unlike the VMAs they need no lock.
 */
#ifndef SPROF_UNWIND_WINDOW_H
#define SPROF_UNWIND_WINDOW_H

#include <linux/mm.h>

/* A range of the current address space that is all present, ordinary memory. */
struct sprof_window {
	unsigned long start;
	unsigned long end;
};

/*
 * Moves @window to hold @size bytes at @address, and some of what follows. If they
 * may not be read, it returns false and changes nothing. Any context with interrupts
 * off. On most x86 CPUs no mapping can go before they are on again. Where the TLB is
 * flushed by broadcast, another thread could put a device there in those microseconds.
 */
bool sprof_window_move(struct sprof_window *window, unsigned long address,
		       size_t size);

static __always_inline bool sprof_window_reach(struct sprof_window *window,
					       unsigned long address,
					       size_t size)
{
	return likely(address >= window->start && address < window->end &&
		      size <= window->end - address) ||
	       sprof_window_move(window, address, size);
}

/*
 * For reads that are scattered over a heap, in the same contexts. Sets @ptes to the table
 * of pages that covers @address, or to NULL in a huge page of ordinary memory. False if
 * there is neither.
 */
bool sprof_find_page_table(unsigned long address, pte_t **ptes);

static __always_inline bool sprof_pte_is_memory(pte_t *entry)
{
	pte_t pte = READ_ONCE(*entry);

	return pte_present(pte) && !pte_special(pte);
}

#endif
