/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind tables: checked once, never changed, shared, and freed by RCU. */
#ifndef SPROF_OBJECT_TABLE_H
#define SPROF_OBJECT_TABLE_H

#include <linux/types.h>
#include <sprof/unwind.h>

struct sprof_unwind_table {
	struct sprof_rows rows;
	unsigned int users; /* under the session's lock */
	size_t bytes;
	struct rcu_head rcu;
	struct sprof_rule rules[]; /* then the offsets, then the indices */
};

/* *@account is the bytes that a session's tables take. Returns an ERR_PTR. */
struct sprof_unwind_table *sprof_table_load(const struct sprof_table *arg,
					    size_t *account);
void sprof_table_put(struct sprof_unwind_table *table, size_t *account);

#endif
