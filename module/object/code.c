// SPDX-License-Identifier: GPL-2.0
/*
 * To get huge pages, a loader may copy a file's code onto anonymous memory at
 * the same address. The file is then identified from its neighbouring mappings.
 *
 * Everything here runs under mmap_lock, in any context with preemption off.
 */
#include <linux/hugetlb.h>
#include <linux/mm.h>

#include "arch/arch.h"
#include "object/code.h"

/* A program's code may have been moved in so many pieces. */
#define MAX_PIECES 64

/* Bounds the time in an interrupt. Past it, moved code counts as code with no file. */
#define MAX_STEPS 1024

/* The nearest mapping of a file on one side, or NULL. */
struct neighbour {
	struct vm_area_struct *vma;
	bool adjoins; /* there is no gap on the way to it */
};

/* JIT compilers write code through shared mappings, so those count as anonymous. */
static bool has_file(struct vm_area_struct *vma)
{
	return vma->vm_file && !(vma->vm_flags & VM_SHARED) &&
	       S_ISREG(file_inode(vma->vm_file)->i_mode);
}

/* Explicit huge pages always have a file, even where the program gave none. */
static bool may_be_moved(struct vm_area_struct *vma)
{
	return !has_file(vma) || is_vm_hugetlb_page(vma);
}

/* The address that the start of the file would have. */
static unsigned long base_of(const struct vm_area_struct *vma)
{
	return vma->vm_start - (vma->vm_pgoff << PAGE_SHIFT);
}

/*
 * Runs under RCU, because lockdep cannot see an mmap_lock with a deferred
 * unlock.
 */
static struct neighbour find_neighbour(struct sprof_code_search *search,
				       struct vm_area_struct *vma, bool above,
				       unsigned int pieces)
{
	VMA_ITERATOR(iterator, vma->vm_mm, above ? vma->vm_end : vma->vm_start);
	struct neighbour found = { .adjoins = true };

	for (; pieces && search->steps < MAX_STEPS; pieces--) {
		struct vm_area_struct *next = above ? vma_next(&iterator) :
						      vma_prev(&iterator);

		search->steps++;
		if (!next)
			break;
		found.adjoins &= above ? vma->vm_end == next->vm_start :
					 next->vm_end == vma->vm_start;
		if (!may_be_moved(next)) {
			found.vma = next;
			return found;
		}
		vma = next;
	}
	return (struct neighbour){};
}

static bool overlaps_program(const struct vm_area_struct *vma)
{
	return vma->vm_start < vma->vm_mm->end_code &&
	       vma->vm_end > vma->vm_mm->start_code;
}

/* Is @side an unmoved part of the segment that was moved? */
static bool is_remnant(struct neighbour side, bool in_program)
{
	return side.adjoins && side.vma->vm_flags & VM_EXEC &&
	       (!in_program || overlaps_program(side.vma));
}

/* The file whose code @vma has taken the place of, or NULL. Sets @base for it. */
static noinline struct file *find_origin(struct sprof_code_search *search,
					 struct vm_area_struct *vma,
					 unsigned long *base)
{
	bool in_program = overlaps_program(vma), enclosed;
	unsigned int pieces = in_program ? MAX_PIECES : 1;
	struct neighbour low = find_neighbour(search, vma, false, pieces), high;
	unsigned long shift;

	if (!low.adjoins && !in_program)
		return NULL;
	high = find_neighbour(search, vma, true, pieces);
	enclosed = low.vma && high.vma && low.vma->vm_file == high.vma->vm_file;
	/* A library's whole span is reserved, so nothing lands inside it by chance. */
	if (!in_program && !(enclosed && high.adjoins))
		return NULL;
	shift = enclosed ? base_of(high.vma) - base_of(low.vma) : 0;

	if (is_remnant(low, in_program) || is_remnant(high, in_program)) {
		if (is_remnant(low, in_program) &&
		    is_remnant(high, in_program) && (!enclosed || shift))
			return NULL;
		vma = is_remnant(low, in_program) ? low.vma : high.vma;
		*base = base_of(vma);
		return vma->vm_file;
	}
	/* GNU ld gives the segments around the code one base; lld adds a page for each. */
	if (!enclosed || (shift && shift != 2 * PAGE_SIZE))
		return NULL;
	*base = base_of(low.vma) + shift / 2;
	return low.vma->vm_file;
}

static struct sprof_object *object_of(struct sprof_code_search *search,
				      struct file *file)
{
	return sprof_object_get(search->objects, file, search->max_objects,
				search->tgid);
}

bool sprof_code_of_vma(struct sprof_code_search *search,
		       struct vm_area_struct *vma, struct sprof_code *code)
{
	unsigned long base = base_of(vma);
	struct file *file = NULL;

	if (!(vma->vm_flags & VM_EXEC))
		return false;
	*code = (struct sprof_code){ vma->vm_start, vma->vm_end };
	if (unlikely(may_be_moved(vma))) {
		if (sprof_arch_is_vdso(vma)) {
			code->object = object_of(search, NULL);
			return true;
		}
		rcu_read_lock();
		file = find_origin(search, vma, &base);
		rcu_read_unlock();
	}
	if (!file && has_file(vma))
		file = vma->vm_file;
	if (file && vma->vm_start - base < U32_MAX &&
	    vma->vm_end - base < U32_MAX) {
		code->object = object_of(search, file);
		code->offset = vma->vm_start - base;
	}
	return true;
}
