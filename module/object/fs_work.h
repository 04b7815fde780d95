/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A workqueue for calls into the file systems of profiled files. A user may
 * control such a file system (FUSE), so no session waits for this work.
 */
#ifndef SPROF_OBJECT_FS_WORK_H
#define SPROF_OBJECT_FS_WORK_H

#include <linux/fs.h>
#include <linux/workqueue.h>

int sprof_fs_work_init(void);
void sprof_fs_work_deinit(void);

/* Any context but NMI. */
void sprof_fs_work_queue(struct work_struct *work);

/* Drops @file from the workqueue. May sleep. */
void sprof_fput_async(struct file *file);

#endif
