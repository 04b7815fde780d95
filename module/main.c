// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "compat.h" /* so that a refusal is the first thing that a build says */
#include "device.h"
#include "object/exit_ref.h"
#include "object/fs_work.h"
#include "session.h"

static int __init sprof_init(void)
{
	int err = sprof_exit_refs_init();

	if (err)
		goto hooks;
	err = sprof_fs_work_init();
	if (err)
		goto exit_refs;
	err = sprof_sessions_init();
	if (err)
		goto fs_work;
	err = sprof_device_init();
	if (!err)
		return 0;
	sprof_sessions_deinit();
fs_work:
	sprof_fs_work_deinit();
exit_refs:
	sprof_exit_refs_deinit();
hooks:
	tracepoint_synchronize_unregister();
	return err;
}

static void __exit sprof_exit(void)
{
	sprof_device_deinit();
	sprof_sessions_deinit();
	sprof_fs_work_deinit();
	sprof_exit_refs_deinit();
	/* See sprof_hooks_detach(). */
	tracepoint_synchronize_unregister();
	/* Threads are freed by a callback in this module. */
	rcu_barrier();
}

module_init(sprof_init);
module_exit(sprof_exit);

MODULE_DESCRIPTION("Sampling profiler with whole user and kernel stacks");
MODULE_LICENSE("GPL");
