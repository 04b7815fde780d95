/* SPDX-License-Identifier: GPL-2.0 */
/* Lets a tracepoint handler defer sleeping work to the current task. */
#ifndef SPROF_OBJECT_TASK_WORK_H
#define SPROF_OBJECT_TASK_WORK_H

#include <linux/types.h>

/* Work can be added while there is a user, and each user keeps the module loaded. */
int sprof_task_work_get(void);
void sprof_task_work_put(void);

/*
 * In a user task, perhaps with preemption off. The task calls @work before it returns
 * to user mode or, if it is exiting, before its parent is told. False if it will not.
 */
bool sprof_task_work_add(void (*work)(void));

#endif
