/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions, written alike by all views. */
#ifndef VIEW_CODE_H
#define VIEW_CODE_H

#include "model/assembly.h"
#include "model/listing.h"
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
char *code_origin(const struct model *model, struct listings *listings,
		  uint32_t function, uint64_t address, uint32_t *last);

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

#endif
