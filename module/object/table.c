// SPDX-License-Identifier: GPL-2.0
#include <linux/err.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "bounds.h"
#include "object/table.h"

/* Checks the copy, which the caller can no longer change. */
static int fill(struct sprof_unwind_table *table, const struct sprof_table *arg)
{
	u32 *offsets = (u32 *)(table->rules + arg->nr_rules);
	u16 *indices = (u16 *)(offsets + arg->nr_rows);

	if (copy_from_user(table->rules, u64_to_user_ptr(arg->rules),
			   arg->nr_rules * sizeof(*table->rules)) ||
	    copy_from_user(offsets, u64_to_user_ptr(arg->offsets),
			   arg->nr_rows * sizeof(*offsets)) ||
	    copy_from_user(indices, u64_to_user_ptr(arg->indices),
			   arg->nr_rows * sizeof(*indices)))
		return -EFAULT;
	table->rows = (struct sprof_rows){
		.offsets = offsets,
		.indices = indices,
		.rules = table->rules,
		.nr_rows = arg->nr_rows,
		.nr_rules = arg->nr_rules,
	};
	return sprof_rows_valid(&table->rows) ? 0 : -EINVAL;
}

struct sprof_unwind_table *sprof_table_load(const struct sprof_table *arg,
					    size_t *account)
{
	struct sprof_unwind_table *table;
	size_t bytes;
	int err;

	if (arg->nr_rows > SPROF_MAX_ROWS || arg->nr_rules > SPROF_MAX_RULES)
		return ERR_PTR(-E2BIG);
	bytes = struct_size(table, rules, arg->nr_rules) +
		arg->nr_rows * (sizeof(u32) + sizeof(u16));
	if (*account + bytes > SPROF_MAX_TABLE_BYTES)
		return ERR_PTR(-ENOSPC);

	table = kvmalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!table)
		return ERR_PTR(-ENOMEM);
	err = fill(table, arg);
	if (err) {
		kvfree(table);
		return ERR_PTR(err);
	}
	table->users = 1;
	table->bytes = bytes;
	*account += bytes;
	return table;
}

void sprof_table_put(struct sprof_unwind_table *table, size_t *account)
{
	if (!table || --table->users)
		return;
	*account -= table->bytes;
	kvfree_rcu(table, rcu);
}
