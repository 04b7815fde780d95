// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "reaper.h"

struct job {
	struct work_struct work;
	struct file *file;
};

static struct workqueue_struct *queue;

static void reap(struct work_struct *work)
{
	struct job *job = container_of(work, struct job, work);

	/* fput() would pass it to the one work item that the whole host shares. */
	__fput_sync(job->file);
	kfree(job);
}

void sprof_reaper_queue(struct work_struct *work)
{
	queue_work(queue, work);
}

void sprof_reap_file(struct file *file)
{
	struct job *job = kmalloc(sizeof(*job), GFP_KERNEL);

	if (!job) {
		fput(file);
		return;
	}
	job->file = file;
	INIT_WORK(&job->work, reap);
	sprof_reaper_queue(&job->work);
}

int sprof_reaper_init(void)
{
	queue = alloc_workqueue("sprof-reaper", WQ_UNBOUND, 0);
	return queue ? 0 : -ENOMEM;
}

void sprof_reaper_deinit(void)
{
	destroy_workqueue(queue);
}
