// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "arch/arch.h"
#include "bounds.h"
#include "interp/capture.h"
#include "interp/walk.h"

/* A search for the holder of a GIL gives up after so many threads. */
#define MAX_THREADS 4096

struct sprof_interp {
	const struct sprof_layouts *layouts;
	const struct sprof_walk *native;
	struct sprof_runtime_search search;
	struct sprof_interp_walk walk;
	u64 scratch[]; /* the walk's entries, and then the search's stack pointers */
};

struct sprof_interp *sprof_interp_create(struct sprof_layouts *layouts,
					 struct sprof_walk *native,
					 unsigned int depth, int node)
{
	unsigned int frames =
		min_t(unsigned int, depth, SPROF_MAX_INTERPRETED_FRAMES);
	struct sprof_interp *interp;

	/* The native walk also notes the frame at which it runs out of depth. */
	interp = kvzalloc_node(
		struct_size(interp, scratch,
			    SPROF_MAX_ENTRIES(frames) + depth + 1),
		GFP_KERNEL_ACCOUNT, node);
	if (!interp)
		return NULL;
	interp->layouts = layouts;
	interp->native = native;
	interp->search.nr_layouts = &layouts->nr;
	interp->search.sps = interp->scratch + SPROF_MAX_ENTRIES(frames);
	interp->walk.last_code = &layouts->last_code;
	interp->walk.max_frames = frames;
	interp->walk.entries = interp->scratch;
	native->search = &interp->search;
	return interp;
}

static struct sprof_interp_walk *aim_walk(struct sprof_interp *interp)
{
	interp->walk.layout = interp->native->runtime.layout;
	interp->walk.runtime = interp->native->runtime.address;
	return &interp->walk;
}

ssize_t sprof_interp_capture(struct sprof_interp *interp, u64 time, void *to,
			     size_t room, size_t spare)
{
	const struct sprof_walk *native = interp->native;
	struct sprof_interp_walk *walk = aim_walk(interp);
	struct sprof_interpreted *head = to;
	size_t most = sizeof(*head) +
		      SPROF_MAX_ENTRIES(walk->max_frames) * sizeof(u64);
	size_t described, nr;
	int end;

	if (room < sizeof(*head))
		return -ENOSPC;
	room = min_t(size_t, room, SPROF_MAX_INTERPRETED_BYTES);
	walk->thread_pointer = sprof_arch_thread_pointer(native->task);
	walk->space = sprof_arch_space(current->mm) ^ interp->layouts->secret;
	walk->time = time;
	walk->placer = (struct sprof_run_placer){ interp->search.sps,
						  interp->search.first,
						  native->nr_frames };
	walk->descriptions = head + 1;
	/* Descriptions come first, and must leave room for any number of entries. */
	walk->room = min(spare, room - min(room, most));

	pagefault_disable();
	end = sprof_interp_walk(walk);
	pagefault_enable();

	described = walk->descriptions - (void *)(head + 1);
	nr = walk->next - walk->entries;
	if (!nr && !described && end == SPROF_END_WHOLE)
		return 0;
	/* If this fails, there was no room for descriptions, and none is lost. */
	if (sizeof(*head) + described + nr * sizeof(u64) > room)
		return -ENOSPC;
	*head = (struct sprof_interpreted){ .object = native->runtime.object,
					    .description_bytes = described,
					    .nr_entries = nr,
					    .end = end };
	memcpy(walk->descriptions, walk->entries, nr * sizeof(u64));
	return sizeof(*head) + described + nr * sizeof(u64);
}

void sprof_interp_retract(struct sprof_interp *interp)
{
	sprof_interp_walk_retract(&interp->walk);
}

static struct task_struct *find_thread(struct task_struct *waiter, u64 id)
{
	struct task_struct *thread;
	unsigned int nr = 0;

	for_each_thread(waiter, thread) {
		if (++nr > MAX_THREADS)
			break;
		/* The C library gives a new thread the memory of one that is still ending. */
		if (thread != waiter &&
		    !(READ_ONCE(thread->flags) & PF_EXITING) &&
		    sprof_is_thread(id, sprof_arch_thread_pointer(thread)))
			return thread;
	}
	return NULL;
}

bool sprof_interp_is_gil(struct sprof_interp *interp, u64 futex,
			 struct task_struct **holder)
{
	bool is_gil;
	u64 id;

	pagefault_disable();
	is_gil = sprof_interp_find_gil(aim_walk(interp), futex, &id);
	pagefault_enable();
	*holder = is_gil && id ? find_thread(interp->native->task, id) : NULL;
	return is_gil;
}
