// SPDX-License-Identifier: GPL-2.0
#include <linux/instrumented.h>
#include <linux/mm.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "unwind/copy.h"
#include "unwind/window.h"

/* No frame lies above the arguments, the thread's own data or the mapping. */
static size_t stack_in_use(const struct sprof_walk *walk, unsigned long from,
			   size_t size)
{
	const unsigned long tops[] = {
		current->mm->start_stack + sizeof(long),
		sprof_arch_thread_pointer(walk->task),
		walk->stack_end,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tops); i++)
		if (tops[i] > from + SPROF_RED_ZONE)
			size = min_t(size_t, size, tops[i] - from);
	return ALIGN_DOWN(size, sizeof(u64));
}

/*
 * Reads whatever the walk could, and is as safe as the walk. copy_from_user_nmi()
 * gives up earlier in a switch, which would cut the stack halfway, and
 * copy_from_user_nofault() may also take a lock to check @to.
 */
static bool copy_user(void *to, unsigned long from, size_t size)
{
	const void __user *source = (const void __user *)from;
	bool copied;

	instrument_write(to, size);
	pagefault_disable();
	copied = access_ok(source, size) &&
		 !raw_copy_from_user(to, source, size);
	pagefault_enable();
	return copied;
}

/* A large frame may have pages that were never touched. Returns the length. */
static size_t copy_pages(void *to, unsigned long from, size_t size)
{
	struct sprof_window window = {};
	size_t done = 0, length = 0;

	while (done < size) {
		size_t part = min_t(size_t, size - done,
				    PAGE_SIZE - offset_in_page(from + done));

		if (sprof_window_reach(&window, untagged_addr(from + done),
				       part) &&
		    copy_user(to + done, from + done, part)) {
			memset(to + length, 0, done - length);
			length = done + part;
		}
		done += part;
	}
	return length;
}

static void copy_regs(struct sprof_regs *to, const struct sprof_regs *from)
{
	unsigned int i;

	*to = *from;
	for (i = 0; i < SPROF_NR_REGS; i++)
		if (!sprof_has_reg(from, i))
			to->r[i] = 0;
}

size_t sprof_copy_stack(const struct sprof_walk *walk, struct sprof_copy *copy,
			size_t max_stack, size_t room)
{
	/* An epilogue's rules still point at what it has popped. */
	unsigned long from =
		ALIGN_DOWN(walk->regs.r[SPROF_REG_SP], sizeof(u64)) -
		SPROF_RED_ZONE;
	size_t size = stack_in_use(walk, from, max_stack);

	if (sizeof(*copy) + size > room)
		return 0;

	copy_regs(&copy->regs, &walk->regs);
	copy->maps = walk->snapshot;
	copy->address = from;
	copy->length = copy_pages(copy + 1, from, size);
	copy->reserved = 0;
	return sizeof(*copy) + copy->length;
}
