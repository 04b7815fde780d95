/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines, written alike by all views. */
#ifndef VIEW_PLACE_H
#define VIEW_PLACE_H

#include "model/listing.h"
#include "view/table.h"

/* "file.c:12", with as many folders as tell it from others. The caller frees it. */
char *place_label(const struct model *model, uint32_t line);

/* A cell with that label, or with @otherwise if @line is 0. */
void place_add_label(struct table *table, const struct model *model,
		     uint32_t line, const char *otherwise);

/* A cell with the line's text, unindented, if it can be had. */
void place_add_text(struct table *table, const struct model *model,
		    struct listings *listings, uint32_t line);

/* "function", "object", "file" and "line"; the last two are null if @line is 0. */
json_t *place_json(const struct model *model, const char *function,
		   const char *object, uint32_t line);

#endif
