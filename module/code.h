/* SPDX-License-Identifier: GPL-2.0 */
/* Which file's code a mapping holds. */
#ifndef SPROF_CODE_H
#define SPROF_CODE_H

#include <linux/mm_types.h>

#include "object.h"

/* One executable mapping. */
struct sprof_code {
	unsigned long start;
	unsigned long end;
	struct sprof_object *object; /* NULL: known only by address */
	u32 offset; /* of @start in the object */
};

/* What a series of look-ups in one address space shares. */
struct sprof_code_search {
	struct sprof_objects *objects;
	unsigned int max_objects; /* for both, see sprof_object_get() */
	pid_t lender;
	unsigned int steps; /* taken so far in search of moved code */
};

/* Under mmap_lock, in any context with preemption off. False if @vma is not code. */
bool sprof_code_of_vma(struct sprof_code_search *search,
		       struct vm_area_struct *vma, struct sprof_code *code);

#endif
