/* SPDX-License-Identifier: GPL-2.0 */
/*
 * References that delay their owner's exit.
 *
 * A reference to an mm keeps the executable unwritable (ETXTBSY), and one to an
 * mm or a file keeps a mount busy. A parent that has seen the process exit
 * expects neither. So the module registers each such reference here, and the
 * owning process waits in exit or exec until they are dropped, for at most a
 * second.
 */
#ifndef SPROF_OBJECT_EXIT_REF_H
#define SPROF_OBJECT_EXIT_REF_H

#include <linux/fs.h>
#include <linux/mm_types.h>

struct sprof_exit_ref;

int sprof_exit_refs_init(void);
void sprof_exit_refs_deinit(void);

/* Any context. Registers a reference owned by process @tgid; NULL if that fails. */
struct sprof_exit_ref *sprof_exit_ref_get(pid_t tgid);

/* Any context. The owner, or 0 if @ref is NULL or the owner has timed out. */
pid_t sprof_exit_ref_tgid(const struct sprof_exit_ref *ref);

/* The remaining functions unregister @ref, and need process context. */

/* The caller keeps the mm or file. @ref may be NULL. */
void sprof_exit_ref_cancel(struct sprof_exit_ref *ref);
/* Drops a user of @mm. @ref may be NULL. */
void sprof_exit_ref_put_mm(struct sprof_exit_ref *ref, struct mm_struct *mm);
/* Drops @file, in a worker that may wait for its file system. */
void sprof_exit_ref_put_file(struct sprof_exit_ref *ref, struct file *file);

#endif
