// SPDX-License-Identifier: GPL-2.0
/*
 * This walks the page tables as GUP's fast path does: none is freed while a CPU has
 * interrupts off. GUP itself would take a reference to the page, and dropping the
 * last one takes locks. Memory that is not a device's has no "special" entry, but
 * for the zero page, which holds no frame.
 */
#include <linux/mm.h>

#include "compat.h"
#include "unwind/window.h"

/* Enough for most stacks, and few enough entries to read in every sample. */
#define REACH (16 * PAGE_SIZE)

/*
 * Sets @ptes if a table of pages covers @page. Otherwise returns where the huge page of
 * ordinary memory ends that holds it, or @page if there is none.
 */
static __always_inline unsigned long descend(unsigned long page, pte_t **ptes)
{
	pgd_t *pgdp = pgd_offset(current->mm, page), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;
	pmd_t pmd;

	if (!pgd_present(pgd))
		return page;
	p4dp = p4d_offset_lockless(pgdp, pgd, page);
	p4d = READ_ONCE(*p4dp);
	if (!p4d_present(p4d))
		return page;
	pudp = pud_offset_lockless(p4dp, p4d, page);
	pud = READ_ONCE(*pudp);
	if (!pud_present(pud))
		return page;
	if (pud_leaf(pud))
		return pud_special(pud) ? page : (page & PUD_MASK) + PUD_SIZE;
	pmd = READ_ONCE(*pmd_offset_lockless(pudp, pud, page));
	if (!pmd_present(pmd))
		return page;
	if (pmd_leaf(pmd) || pmd_trans_huge(pmd))
		return pmd_special(pmd) ? page : (page & PMD_MASK) + PMD_SIZE;
	if (!pmd_bad(pmd))
		*ptes = pte_offset_kernel(&pmd, 0);
	return page;
}

/* Where the ordinary memory from @page on ends, as far as one table tells. */
static unsigned long end_of_memory(unsigned long page)
{
	pte_t *entry = NULL;
	unsigned long end = descend(page, &entry), limit;

	if (!entry)
		return end;
	limit = pmd_addr_end(page, page + REACH);
	for (entry += pte_index(page);
	     end < limit && sprof_pte_is_memory(entry); entry++)
		end += PAGE_SIZE;
	return end;
}

bool sprof_find_page_table(unsigned long address, pte_t **ptes)
{
	unsigned long page = address & PAGE_MASK;

	*ptes = NULL;
	return address < TASK_SIZE_MAX &&
	       (descend(page, ptes) != page || *ptes);
}

bool sprof_window_move(struct sprof_window *window, unsigned long address,
		       size_t size)
{
	unsigned long start = address & PAGE_MASK, end = start;

	if (address > TASK_SIZE_MAX - size)
		return false;
	while (end < address + size) {
		unsigned long next = end_of_memory(end);

		if (next == end)
			return false;
		end = next;
	}
	*window = (struct sprof_window){ start, end };
	return true;
}
