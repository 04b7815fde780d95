/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Memory for the records that are moved out of perf's rings. It has no lock, unlike malloc():
 * a reader that lost its CPU within free() would hold up the threads that empty the rings.
 */
#ifndef RECORD_PERF_SPILL_H
#define RECORD_PERF_SPILL_H

#include <stddef.h>
#include <stdint.h>

/* Each thread that allocates has one, which starts with only @spill set. */
struct spill_cursor {
	struct spill *spill;
	struct spill_block *block;
	size_t used; /* of that */
};

/* Pages are taken as they are first used. NULL, with errno, on failure. */
struct spill *spill_create(uint64_t bytes);
/* Frees all that was allocated, too. */
void spill_destroy(struct spill *spill);

/* @size is no more than a record and a header. NULL if all is in use. */
void *spill_alloc(struct spill_cursor *cursor, size_t size);
/* For any thread. */
void spill_free(void *memory);

/* Gives unused pages back to the kernel, except among the first @kept bytes. */
void spill_trim(struct spill *spill, uint64_t kept);

#endif
