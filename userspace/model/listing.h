/* SPDX-License-Identifier: GPL-2.0 */
/* The text of source files, read on first use. */
#ifndef MODEL_LISTING_H
#define MODEL_LISTING_H

#include "model/source.h"

struct listings;

/* @folders are more places to look: NULL, or a NULL-terminated list, only lent. */
struct listings *listings_create(const struct model *model,
				 char *const *folders);
void listings_destroy(struct listings *listings);

/*
 * The number of lines in @file: 0 if it cannot be found. A file that is newer
 * than its binary adds a warning to the model.
 */
uint32_t listing_length(struct listings *listings,
			const struct source_file *file);

/* Where @file is now, or NULL; it warns likewise. The caller frees it. */
char *listing_path(const struct listings *listings,
		   const struct source_file *file);

/*
 * Why @function, whose lines are in @file, cannot be listed; NULL if it can. @file
 * is NULL if it has no lines.
 */
const char *listing_problem(struct listings *listings, uint32_t function,
			    const struct source_file *file);

/* Printable, with tabs expanded, or NULL. The caller frees it. */
char *listing_text(struct listings *listings, struct source_line line);

#endif
