/* SPDX-License-Identifier: GPL-2.0 */
/* The text of source files, read on first use. */
#ifndef SOURCE_LISTING_H
#define SOURCE_LISTING_H

#include "source/source.h"

/*
 * The number of lines in @file: 0 if it cannot be found. A file that is newer
 * than its binary adds a warning to the model.
 */
uint32_t listing_length(const struct model *model,
			const struct source_file *file);

/* Where @file is now, or NULL; it warns likewise. The caller frees it. */
char *listing_path(const struct model *model, const struct source_file *file);

/*
 * Why @function, whose lines are in @file, cannot be listed; NULL if it can. @file
 * is NULL if it has no lines.
 */
const char *listing_problem(const struct model *model, uint32_t function,
			    const struct source_file *file);

/* Printable, with tabs expanded, or NULL. The caller frees it. */
char *listing_text(const struct model *model, struct source_line line);

#endif
