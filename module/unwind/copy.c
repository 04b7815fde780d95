// SPDX-License-Identifier: GPL-2.0
#include <linux/instrumented.h>
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <asm/ucontext.h>

#include "arch/arch.h"
#include "unwind/copy.h"
#include "unwind/window.h"

/* A signal's frame, with the largest set of registers, is within this of the top. */
#define MAX_SIGNAL_FRAME SZ_32K
#define MAX_LINKS 1024
#define MAX_STACKS 3

/* With less room than this, it all goes to the first stack. */
#define LEAST_SHARED SZ_4K

struct extent {
	unsigned long from;
	size_t size;
};

static bool holds(const struct extent *extent, unsigned long address)
{
	return address - extent->from < extent->size;
}

/*
 * The live stack: up to @size bytes from @sp. No frame lies above the process's
 * arguments, the thread's TLS or @end. The red zone is included, because an
 * epilogue's rules still refer to slots that it has popped.
 */
static struct extent stack_in_use(const struct sprof_walk *walk,
				  unsigned long sp, unsigned long end,
				  size_t size)
{
	unsigned long from = ALIGN_DOWN(sp, sizeof(u64)) - SPROF_RED_ZONE;
	const unsigned long tops[] = {
		current->mm->start_stack + sizeof(long),
		sprof_arch_thread_pointer(walk->task),
		end,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tops); i++)
		if (tops[i] > from + SPROF_RED_ZONE)
			size = min_t(size_t, size, tops[i] - from);
	return (struct extent){ from, ALIGN_DOWN(size, sizeof(u64)) };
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

static bool peek(struct sprof_window *window, unsigned long address,
		 unsigned long *value)
{
	return IS_ALIGNED(address, sizeof(*value)) &&
	       sprof_window_reach(window, untagged_addr(address),
				  sizeof(*value)) &&
	       copy_user(value, address, sizeof(*value));
}

#define FIELD(context, name) ((context) + offsetof(struct ucontext, name))

/*
 * If @sp is on the alternate signal stack, sets it and @fp to those of the code that the
 * signal interrupted. Their place depends on the CPU, but is marked by the stack's bounds.
 */
static bool leave_signal_stack(const struct task_struct *task,
			       struct sprof_window *window, unsigned long *sp,
			       unsigned long *fp)
{
	const struct extent stack = { task->sas_ss_sp, task->sas_ss_size };
	unsigned long top = ALIGN_DOWN(stack.from + stack.size, 16), at, word;

	if (!holds(&stack, *sp))
		return false;
	for (at = top - 64; at > *sp && top - at < MAX_SIGNAL_FRAME; at -= 16) {
		unsigned long size_at = FIELD(at, uc_stack.ss_size);

		/* A failed read can be a page fault, so a page gets only one. */
		if (!peek(window, size_at, &word)) {
			at -= offset_in_page(size_at);
			continue;
		}
		if (word != stack.size ||
		    !peek(window, FIELD(at, uc_stack.ss_sp), &word) ||
		    word != stack.from)
			continue;
		return peek(window, FIELD(at, uc_mcontext.SPROF_SIGCONTEXT_FP),
			    fp) &&
		       peek(window, FIELD(at, uc_mcontext.sp), sp);
	}
	return false;
}

/*
 * The frames outside @first that frame pointers lead to, as from the stack of Go's runtime
 * to a goroutine's. Empty unless they end, with a zero, within @size bytes.
 */
static struct extent find_other_stack(struct sprof_window *window,
				      const struct extent *first,
				      unsigned long fp, size_t size)
{
	unsigned long lowest = 0, next;
	unsigned int i;

	for (i = 0; i < MAX_LINKS && fp && peek(window, fp, &next); i++) {
		if (!lowest && !holds(first, fp))
			lowest = fp;
		if (lowest && fp - lowest + 2 * SPROF_RED_ZONE > size)
			break;
		if (lowest && !next)
			return (struct extent){ lowest - SPROF_RED_ZONE,
						fp - lowest +
							2 * SPROF_RED_ZONE };
		if (next <= fp && (lowest || holds(first, next)))
			break;
		fp = next;
	}
	return (struct extent){};
}

/* Shares @size bytes out among the stacks that the walk may cross. Returns how many. */
static unsigned int find_stacks(const struct sprof_walk *walk, size_t size,
				struct extent stacks[MAX_STACKS])
{
	const struct task_struct *task = walk->task;
	unsigned long own_sp = walk->regs.r[SPROF_REG_SP], sp = own_sp;
	unsigned long fp = walk->regs.r[SPROF_REG_FP];
	struct extent *last = stacks, other;
	struct sprof_window window = {};

	*last = stack_in_use(walk, sp, walk->stack_end, size);
	if (!walk->more_stacks || size < LEAST_SHARED ||
	    walk->regs.flags & SPROF_REGS_COMPAT)
		return 1;
	if (leave_signal_stack(task, &window, &sp, &fp)) {
		*last = stack_in_use(walk, own_sp,
				     task->sas_ss_sp + task->sas_ss_size,
				     size / 2);
		size -= last->size + sizeof(struct sprof_stack);
		*++last = stack_in_use(walk, sp, 0, size);
	}
	other = find_other_stack(&window, last, fp, size / 2);
	if (other.size) {
		size -= other.size + sizeof(struct sprof_stack);
		last->size = min(last->size, ALIGN_DOWN(size, sizeof(u64)));
		*++last = other;
	}
	return last - stacks + 1;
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
	struct extent stacks[MAX_STACKS];
	unsigned int i, nr = find_stacks(walk, max_stack, stacks);
	size_t size = sizeof(*copy) + (nr - 1) * sizeof(struct sprof_stack);

	for (i = 0; i < nr; i++)
		size += stacks[i].size;
	if (size > room)
		return 0;

	copy_regs(&copy->regs, &walk->regs);
	copy->maps = walk->snapshot;
	copy->address = stacks[0].from;
	copy->length = copy_pages(copy + 1, stacks[0].from, stacks[0].size);
	copy->nr_more = nr - 1;
	size = sizeof(*copy) + copy->length;
	for (i = 1; i < nr; i++) {
		struct sprof_stack *more = (void *)copy + size;

		more->address = stacks[i].from;
		more->length =
			copy_pages(more + 1, stacks[i].from, stacks[i].size);
		more->reserved = 0;
		size += sizeof(*more) + more->length;
	}
	return size;
}
