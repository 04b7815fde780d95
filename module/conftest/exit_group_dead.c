// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <trace/events/sched.h>

_Static_assert(__same_type(check_trace_callback_type_sched_process_exit,
			   void(void (*)(void *, struct task_struct *, bool))));
