/* SPDX-License-Identifier: GPL-2.0 */
/* The objects on the selected stacks: their shares, and what each lacks. */
#ifndef SOURCE_INVENTORY_H
#define SOURCE_INVENTORY_H

#include "query/selection.h"

enum inventory_names {
	INVENTORY_NO_NAMES,
	INVENTORY_EXPORTED, /* of a file that is stripped */
	INVENTORY_SOME_NAMES, /* of code that is in no file */
	INVENTORY_ALL_NAMES,
};

struct inventory_row {
	uint32_t object;
	uint64_t self; /* weights */
	uint64_t total;
	uint64_t unnamed; /* the part of @self */
	uint64_t cut; /* counts of stacks that end in it too soon */
	uint64_t ends[MODEL_END_LIMIT];

	/* inventory_examine() fills these in. */
	enum inventory_names names;
	char *lines; /* the raw path of the file that has them */
	GError *no_lines; /* with neither, they were not sought */
};

/* Of struct inventory_row, heaviest first. */
GArray *inventory_create(const struct selection *selection);

/* Looks for its files. */
void inventory_examine(const struct selection *selection,
		       struct inventory_row *row);

#endif
