// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <trace/events/task.h>

_Static_assert(__same_type(check_trace_callback_type_task_newtask,
			   void(void (*)(void *, struct task_struct *, u64))));
