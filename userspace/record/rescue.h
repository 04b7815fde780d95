/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a place for a recording that would otherwise end with this process. */
#ifndef RECORD_RESCUE_H
#define RECORD_RESCUE_H

#include "record/output.h"

/* Writes the whole profile to @output, and flushes it. It may be called again. */
typedef bool rescue_fill_fn(struct output *output, void *context,
			    GError **error);

/*
 * Makes and commits the file of @output. If it has to go to another folder, that is a
 * success, and @output is then misplaced and has a remark.
 */
bool rescue_save(struct output *output, rescue_fill_fn *fill, void *context,
		 GError **error);

/*
 * For a file that is committed and complete, which others have had time to change. If it
 * was moved, corrects the path. If it was removed, saves it again.
 */
bool rescue_check(struct output *output, GError **error);

#endif
