/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A capture back end that replays the records that a test gives it, by a clock that the
 * test moves. It has the module's limits, and accepts every source.
 */
#ifndef HOST_SUPPORT_REPLAY_H
#define HOST_SUPPORT_REPLAY_H

#include "record/capture/capture.h"

#define REPLAY_FUNCTION_BYTES 256
#define REPLAY_OBJECTS 8
#define REPLAY_NAMES 16

struct replay {
	uint64_t elapsed; /* since the start; dates move with it too */
	struct sprof_stats stats;
	struct sprof_tally counts; /* of source 0, on CPU 0 */
	const char *
		names[REPLAY_NAMES]; /* of the first kernel functions, or NULL */
	void (*list_waits)(uint64_t before); /* adds their records; or NULL */

	/* By object. */
	const char *paths[REPLAY_OBJECTS];
	struct sprof_table tables[REPLAY_OBJECTS]; /* as they were loaded */

	GByteArray *records; /* that are still to be read */
	uint64_t date; /* of the start */
	unsigned int nr_sources;
	struct sprof_source first_source;
};

extern struct replay replay;
extern const struct capture_ops capture_replay;

/* Each appends a record, which can be filled in until the next is added. */
void *replay_record(uint16_t type, size_t fixed, size_t rest);
struct sprof_sample *replay_sample(size_t fixed, size_t rest, uint64_t elapsed);
struct sprof_object_record *replay_object(uint32_t object, const char *path);

#endif
