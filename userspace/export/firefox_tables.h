/* SPDX-License-Identifier: GPL-2.0 */
/* The tables that the threads of a Firefox profile share. Their rows count from 0. */
#ifndef EXPORT_FIREFOX_TABLES_H
#define EXPORT_FIREFOX_TABLES_H

#include "format/pairs.h"
#include "query/calltree.h"

/* The category of whatever has no other. */
#define FIREFOX_OTHER 0

struct firefox_tables {
	const struct selection *selection;
	struct calltree *tree; /* its labels number the @frames */
	struct pairs
		frames; /* function and line, both as the model numbers them */
	json_t *strings;
	json_t *categories;
	GHashTable *string_numbers;
	GHashTable *category_numbers;
};

void firefox_tables_init(struct firefox_tables *tables,
			 const struct selection *selection);
void firefox_tables_deinit(struct firefox_tables *tables);

uint32_t firefox_string(struct firefox_tables *tables, const char *text);

/* The category of the waits that wait_name() calls @name. */
uint32_t firefox_wait_category(struct firefox_tables *tables, const char *name);

uint32_t firefox_stack(const struct firefox_tables *tables,
		       const struct pick *pick);

/*
 * Writes the members "libs" and "shared". No string can be added afterwards.
 * @with_source adds the text around the sampled lines of the user's own files.
 */
void firefox_put_tables(struct firefox_tables *tables, bool with_source,
			FILE *out);

#endif
