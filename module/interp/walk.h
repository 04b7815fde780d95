/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Walks the frames of an interpreter, by the offsets in a struct sprof_layout. All that it
 * reads is hostile, and may be changing. It uses nothing of the kernel's but through
 * memory.h, so that the tests and a fuzzer run this very code.
 */
#ifndef SPROF_INTERP_WALK_H
#define SPROF_INTERP_WALK_H

#include <sprof/runs.h>

#include "interp/memory.h"

#define SPROF_MAX_INTERPRETED_FRAMES 2048

/* Each frame may end a run. */
#define SPROF_MAX_ENTRIES(frames) (2 * (frames))

#define SPROF_KNOWN_CODE_BITS 12
#define SPROF_KNOWN_THREAD_BITS 10

struct sprof_interp_walk {
	/* In. */
	const struct sprof_layout *layout;
	u64 runtime;
	u64 thread_pointer;
	u64 space; /* differs between address spaces, and is a secret */
	u64 time; /* in nanoseconds */
	atomic64_t *last_code; /* the number that was given out last */
	unsigned int max_frames;
	u64 *entries; /* has room for SPROF_MAX_ENTRIES(@max_frames) */

	/* In and out. */
	struct sprof_run_placer placer;
	void *descriptions; /* where the next one goes */
	size_t room; /* for them */

	/* Out. */
	u64 *next; /* past the last entry */

	/* The rest is walk.c's own, and starts as zeros. */
	struct sprof_heap heap;
	u64 *run; /* the first entry of the run that has not ended */
	unsigned int frames_left;
	unsigned int steps_left;
	bool too_deep;
	bool has_versions; /* that tell all its code apart */
	u64 salt;
	u64 code_type;
	u64 file; /* the last name of a file, and its fingerprint */
	u64 file_print;
	u64 generation;
	/* Where threads had their states, which is checked at each use. */
	struct sprof_known_thread {
		u64 key;
		u64 state;
	} threads[1 << SPROF_KNOWN_THREAD_BITS];
	/* The code that the reader has a description of, in sets of two. */
	struct sprof_known_code {
		u64 key;
		u64 frame; /* at position 0 */
	} codes[1 << SPROF_KNOWN_CODE_BITS];
};

/* Everything below trusts a layout that has passed this, and no other. */
bool sprof_layout_is_valid(const struct sprof_layout *layout);

/* Returns the @end of a struct sprof_interpreted. */
int sprof_interp_walk(struct sprof_interp_walk *walk);

/* The descriptions that the last walk wrote will not reach the reader. */
static inline void sprof_interp_walk_retract(struct sprof_interp_walk *walk)
{
	walk->generation++;
}

/*
 * Is @futex part of a GIL? If so, @holder is the ID of the thread that holds it, or 0. Of
 * @walk, this takes only the layout and the runtime.
 */
bool sprof_interp_find_gil(struct sprof_interp_walk *walk, u64 futex,
			   u64 *holder);

/* A thread's ID is its pthread_t, which some C libraries put below the thread pointer. */
static inline bool sprof_is_thread(u64 id, u64 thread_pointer)
{
	return thread_pointer - id < 4096;
}

#endif
