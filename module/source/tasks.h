/* SPDX-License-Identifier: GPL-2.0 */
/* SPROF_SETUP_TASKS: who created each thread, and each process's arguments. */
#ifndef SPROF_SOURCE_TASKS_H
#define SPROF_SOURCE_TASKS_H

#include "sampler.h"

/* Records may still be sent for an RCU grace period after the stop. */
void sprof_tasks_start(struct sprof_sampler *sampler);
void sprof_tasks_stop(struct sprof_sampler *sampler);

/*
 * Sends the arguments of @task's process, unless they have been sent. The caller has
 * adopted its address space, in process context.
 */
void sprof_tasks_introduce(struct sprof_sampler *sampler,
			   struct task_struct *task);

#endif
