/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a wait into the file's samples: one blocked and one runnable, at most. */
#ifndef RECORD_RESOLVE_WAITS_H
#define RECORD_RESOLVE_WAITS_H

#include <linux/sprof.h>
#include <stdbool.h>

#include "format/schema.h"
#include "record/resolve/dictionary.h"

/* Beside the module's SPROF_WAIT_* flags. */
#define WAIT_HAS_OPEN_ROW (1U << 31) /* so it needs a row, even of no weight */
#define WAIT_IS_FIRST_PART (1U << 30) /* the next file gets the rest */

struct waits {
	struct prof_writer *writer;
	struct dictionary *dictionary;
	struct kernel *kernel;
};

/* @shared is what @wait has in common with a sample. The file begins at the capture's @origin. */
void waits_write(struct waits *waits, const struct sprof_wait *wait,
		 const struct prof_sample *shared, uint64_t origin);

/* cause.c. What a thread waited for, judged from the names in its kernel stack. */

/* What one kernel function says about a stack that holds it; never 0. */
uint32_t cause_frame_class(const char *function);

/* The frame classes of a kernel stack, leaf first. */
struct frame_classes {
	const uint32_t *frames;
	unsigned int count;
};

/* @io: the kernel counted the thread as waiting for I/O. */
enum prof_cause cause_of_wait(struct frame_classes waiter,
			      struct frame_classes waker, bool io);

/* Was the wake-up the work of the thread that was running? */
bool cause_is_thread(uint32_t waker_flags, struct frame_classes waker);

/* Was it a signal, or the end of the waiter's process? */
bool cause_is_signal(struct frame_classes waker);

/* PROF_SAMPLE_* flags that say how the wait was ended, by a thread or else. */
uint32_t cause_ending(bool by_thread, struct frame_classes waker);

/* The PROF_SAMPLE_FUTEX_* flag for a wait that has ended as @flags say, or 0. */
uint32_t cause_futex_hint(const struct sprof_wait *wait, uint32_t flags);

#endif
