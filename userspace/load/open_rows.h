/* SPDX-License-Identifier: GPL-2.0 */
/* Makes ordinary waits of a recording's OPEN rows, for the time that no other row covers. */
#ifndef LOAD_OPEN_ROWS_H
#define LOAD_OPEN_ROWS_H

#include "model/model.h"

struct open_rows {
	GHashTable *threads; /* by identity */
	GArray *ends; /* weightless waits, which only say that an open one is over */
};

void open_rows_init(struct open_rows *open);
void open_rows_deinit(struct open_rows *open);

/* False if @sample is an ordinary one, which is then for the caller to add. */
bool open_rows_take(struct open_rows *open, const struct model *model,
		    const struct model_sample *sample);

/*
 * Adds the waits up to @until, given the recording's samples from @first on. For a file
 * that grows, call it again with only the samples that have come since.
 */
void open_rows_settle(struct open_rows *open, struct model *model, size_t first,
		      uint64_t until);

#endif
