/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Copies a stretch of time from the pieces of a recording into one profile, whose
 * times count from the start of that stretch. The pieces are profiles that follow
 * each other and count from one origin.
 */
#ifndef FORMAT_EXCERPT_H
#define FORMAT_EXCERPT_H

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

struct prof_excerpt {
	uint64_t from; /* no tally in the pieces begins before this, */
	uint64_t until; /* and none spans this */
	bool ended; /* the recording did then, so no sample is too late */
	json_t *changes; /* to the first piece's description */
	json_t *warnings; /* texts to add */
	const char *reason; /* for the end */

	/* What was written. */
	uint64_t bytes;
	uint64_t samples;
	uint64_t lost;
	uint64_t waits;
	uint64_t waits_lost;
};

/*
 * Each of @pieces stands at its start, and the last may still be growing. The
 * error's code is the errno of a failed write.
 */
bool prof_excerpt_write(struct prof_excerpt *excerpt, const int *pieces,
			size_t count, int fd, GError **error);

#endif
