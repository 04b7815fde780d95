/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process's address space keeps its program unwritable, and that or a mapped file
 * keeps a mount busy. Whoever sees the process end may rely on both being over. So a
 * reference that the module takes to either is a loan, and the lender does not finish
 * an exit or an exec until its loans are back, or a second has passed.
 */
#ifndef SPROF_LOAN_H
#define SPROF_LOAN_H

#include <linux/fs.h>
#include <linux/mm_types.h>

struct sprof_loan;

int sprof_loans_init(void);
void sprof_loans_deinit(void);

/* Any context. @lender is a task's tgid. NULL if no loan can be noted now. */
struct sprof_loan *sprof_loan_take(pid_t lender);

/* Any context. 0 for NULL, and once the lender has given up waiting. */
pid_t sprof_loan_lender(const struct sprof_loan *loan);

/* The rest end a loan, in process context. */

/* The caller keeps its reference. @loan may be NULL. */
void sprof_loan_cancel(struct sprof_loan *loan);
/* Drops a user of @mm. @loan may be NULL. */
void sprof_loan_return_mm(struct sprof_loan *loan, struct mm_struct *mm);
/* Drops @file, in a worker that may wait for its file system. */
void sprof_loan_return_file(struct sprof_loan *loan, struct file *file);

#endif
