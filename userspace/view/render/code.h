/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and instructions, written alike by all views. */
#ifndef VIEW_RENDER_CODE_H
#define VIEW_RENDER_CODE_H

#include "analysis/assembly.h"
#include "analysis/blame.h"
#include "source/listing.h"
#include "view/render/text_table.h"
#include "view/view.h"

/* The digits that the addresses of @assembly need. */
int code_digits(const struct assembly *assembly);

/* Appends the address and the instruction, with its target fitted to the width. */
void code_append_row(const struct request *request, GString *text,
		     const struct assembly *assembly,
		     const struct assembly_row *row);

/*
 * The source line of @address in @function, with its text; NULL if that is the
 * line *@last, which it updates. The caller frees it.
 */
char *code_origin(const struct model *model, uint32_t function,
		  uint64_t address, uint32_t *last);

/*
 * The fields that say why source or code is missing; either may be NULL. Reasons
 * in the set @given are not repeated.
 */
void code_print_reasons(const struct request *request, GHashTable *given,
			const char *no_source, const struct assembly *assembly);

/* Not a number: many readers keep only 53 bits of one. */
json_t *code_address_json(uint64_t address);

/* "address", "places", and what is known of the instruction. */
json_t *code_row_json(const struct model *model,
		      const struct assembly *assembly,
		      const struct assembly_row *row);

/* "file.c:12", with enough of the path to be unique. The caller frees it. */
char *place_label(const struct model *model, uint32_t line);

/* A cell with that label, or with @otherwise if @line is 0. */
void place_add_label(struct table *table, const struct model *model,
		     uint32_t line, const char *otherwise);

/* A cell with the line's text, unindented, if it can be had. */
void place_add_text(struct table *table, const struct model *model,
		    uint32_t line);

/* "app+0x1130 > sqlite3_step, in fsync()", for a place that has no line. */
const char *place_spell_function(const struct model *model,
				 const struct blame_place *place);

/* The rest of a row, which is three cells: the line, its function and its text. */
void place_add_blamed(struct table *table, const struct model *model,
		      const struct blame_place *place);

/* "function", "object", "file" and "line"; the last two are null if @line is 0. */
json_t *place_json(const struct model *model, const char *function,
		   const char *object, uint32_t line);

#endif
