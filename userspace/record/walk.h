/* SPDX-License-Identifier: GPL-2.0 */
/* Finishes a stack walk from the copy that the module took where it stopped. */
#ifndef RECORD_WALK_H
#define RECORD_WALK_H

#include <sprof/unwind.h>
#include <stdint.h>

/* An object's rows, or NULL if they are not to be had. */
typedef const struct sprof_rows *walk_rows_fn(void *context, uint32_t object);

struct walk {
	const struct sprof_maps_record *maps;
	walk_rows_fn *rows;
	void *context;
	uint32_t depth;
};

/*
 * @sample has a copy. @out becomes the same sample with all the frames that can
 * be found and no copy, so it needs room for @walk->depth user frames. If it
 * ends in SPROF_END_NO_TABLE, rows were missing or the copy was too short.
 */
void walk_finish(const struct walk *walk, const struct sprof_sample *sample,
		 struct sprof_sample *out);

#endif
