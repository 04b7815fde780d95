/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profile without the checksums and the compression that a fuzzer cannot get
 * past. A chunk is PROF_SYNC, this header, and a payload up to the next PROF_SYNC.
 */
#ifndef FUZZ_SUPPORT_UNPACKED_H
#define FUZZ_SUPPORT_UNPACKED_H

#include "base/cursor.h"

struct unpacked_header {
	uint8_t type;
	uint8_t recording;
	uint8_t segment;
	uint8_t sequence;
};

bool unpacked_is(struct cursor in);

/* The next chunk, or NULL. */
const struct unpacked_header *unpacked_take(struct cursor *in,
					    struct cursor *payload);

/*
 * Changes one cell of one block, and keeps the sizes around it true, as changes of
 * bytes seldom do. Returns the new size, or 0 if it has changed nothing.
 */
size_t unpacked_mutate(uint8_t *data, size_t size, size_t room,
		       unsigned int seed);

#endif
