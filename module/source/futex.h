/* SPDX-License-Identifier: GPL-2.0 */
/* A futex's operation and value tell a lock from a condition or a join. */
#ifndef SPROF_SOURCE_FUTEX_H
#define SPROF_SOURCE_FUTEX_H

#include <linux/sched.h>
#include <linux/sprof.h>

/* Marks @record if @task is in futex(2). Any context; @task is off the CPU. */
void sprof_describe_futex(struct sprof_wait *record, struct task_struct *task);

#endif
