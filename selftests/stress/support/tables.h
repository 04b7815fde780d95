/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind tables that are well formed, and have nothing to do with any code. */
#ifndef SUPPORT_TABLES_H
#define SUPPORT_TABLES_H

#include <sprof/unwind.h>
#include <stdint.h>

#define TABLE_ROWS 256
#define TABLE_RULES 16

struct random_table {
	struct sprof_rule rules[TABLE_RULES];
	uint32_t offsets[TABLE_ROWS];
	uint16_t indices[TABLE_ROWS];
};

/* Fills @table, and the fields of @arg that describe it. */
void table_invent(struct random_table *table, struct sprof_table *arg);

#endif
