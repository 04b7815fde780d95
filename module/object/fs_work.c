// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "object/fs_work.h"

struct job {
	struct work_struct work;
	struct file *file;
};

static struct workqueue_struct *queue;

static void fput_work(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);

	/*
	 * fput() would use the global delayed_fput work, and could block it for
	 * everyone.
	 */
	__fput_sync(job->file);
	kfree(job);
}

void sprof_fs_work_queue(struct work_struct *work)
{
	queue_work(queue, work);
}

void sprof_fput_async(struct file *file)
{
	struct job *job = kmalloc(sizeof(*job), GFP_KERNEL);

	if (!job) {
		fput(file);
		return;
	}
	job->file = file;
	INIT_WORK(&job->work, fput_work);
	sprof_fs_work_queue(&job->work);
}

int sprof_fs_work_init(void)
{
	queue = alloc_workqueue("sprof-fs", WQ_UNBOUND, 0);
	return queue ? 0 : -ENOMEM;
}

void sprof_fs_work_deinit(void)
{
	destroy_workqueue(queue);
}
