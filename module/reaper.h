/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Drops references to profiled files. The last one calls into a file system
 * that a user may control, so no session waits for it.
 */
#ifndef SPROF_REAPER_H
#define SPROF_REAPER_H

#include <linux/fs.h>
#include <linux/workqueue.h>

int sprof_reaper_init(void);
void sprof_reaper_deinit(void);

/* For other work that calls into such a file system. */
void sprof_reaper_queue(struct work_struct *work);

/* May sleep. */
void sprof_reap_file(struct file *file);

#endif
