/* SPDX-License-Identifier: GPL-2.0 */
/* Hands every intact row of a profile to a visitor, in the file's order. */
#ifndef FORMAT_READER_H
#define FORMAT_READER_H

#include <jansson.h>

#include "base/error.h"
#include "format/schema.h"

/* Stands for a row that is referred to, but was lost to damage. */
#define PROF_ROW_LOST UINT32_MAX

/*
 * The visitor never sees row numbers or segments: it returns a number of its
 * own for each dictionary row, and finds that number (or 0, or PROF_ROW_LOST)
 * wherever a later row refers to it. Rows and their strings are only lent.
 * Any function may be NULL.
 */
struct prof_visitor {
	/* All that follows belongs to another recording. */
	void (*begin)(void *context);
	/* Once a segment, unless it is damaged. */
	void (*describe)(void *context, json_t *description);

	uint32_t (*object)(void *context, const struct prof_object *row);
	uint32_t (*function)(void *context, const struct prof_function *row);
	uint32_t (*frame)(void *context, const struct prof_frame *row);
	uint32_t (*stack)(void *context, const struct prof_stack *row);
	uint32_t (*thread)(void *context, const struct prof_thread *row);
	void (*sample)(void *context, const struct prof_sample *row);
	void (*tally)(void *context, const struct prof_tally *row);
	void (*note)(void *context, const struct prof_note *row);
	void (*code)(void *context, const struct prof_code *row);
	uint32_t (*covered)(void *context, const struct prof_covered *row);
	void (*basic_block)(void *context, const struct prof_basic_block *row);
	void (*instruction)(void *context, const struct prof_instruction *row);
	void (*birth)(void *context, const struct prof_birth *row);

	/*
	 * To follow a growing file: every whole chunk so far has been
	 * visited. True reads on, from the middle of a chunk if need be.
	 */
	bool (*caught_up)(void *context);

	/* Unless it is followed, a long file is decoded by a second thread. */
	bool threaded;
};

struct prof_damage {
	uint64_t bytes; /* unreadable, not counting @tail */
	uint64_t tail; /* bytes of an unfinished chunk at the end */
	bool gaps; /* chunks, or rows that others refer to, are missing */
};

/*
 * Damage is no failure. Messages do not name the file. The error's code is
 * ENODATA if the file ends before its header does.
 */
bool prof_read(int fd, const struct prof_visitor *visitor, void *context,
	       struct prof_damage *damage, GError **error);

#endif
