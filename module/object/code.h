/* SPDX-License-Identifier: GPL-2.0 */
/* Resolves an executable VMA to an object and a file offset. */
#ifndef SPROF_OBJECT_CODE_H
#define SPROF_OBJECT_CODE_H

#include <linux/mm.h>

#include "object/object.h"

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
	unsigned int max_objects; /* this and @tgid go to sprof_object_get() */
	pid_t tgid;
	unsigned int steps; /* taken so far in search of moved code */
};

/* Under mmap_lock, in any context with preemption off. False if @vma is not code. */
bool sprof_code_of_vma(struct sprof_code_search *search,
		       struct vm_area_struct *vma, struct sprof_code *code);

/*
 * The same at a third of the cost, if @vma is an ordinary mapping of a file that is an
 * object already. Otherwise false.
 */
static __always_inline bool sprof_code_of_known(struct sprof_objects *objects,
						struct vm_area_struct *vma,
						struct sprof_code *code)
{
	unsigned long offset = vma->vm_pgoff << PAGE_SHIFT;
	unsigned long end = offset + (vma->vm_end - vma->vm_start);
	struct sprof_object_key key;
	struct sprof_object *object;

	if ((vma->vm_flags & (VM_EXEC | VM_SHARED | VM_HUGETLB)) != VM_EXEC ||
	    !vma->vm_file || (offset | end) >= U32_MAX)
		return false;
	/* Only a regular file becomes an object. */
	key = sprof_object_key(file_inode(vma->vm_file));
	object = sprof_object_by_key(objects, &key);
	if (!object || READ_ONCE(object->wants_pin))
		return false;
	*code = (struct sprof_code){ vma->vm_start, vma->vm_end, object,
				     offset };
	return true;
}

#endif
