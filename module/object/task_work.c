// SPDX-License-Identifier: GPL-2.0
/*
 * task_work_add() is not exported, but the last fput() of a file is task work, and
 * ends in its release(). Files cannot be made in a probe, so some are kept ready.
 */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/module.h>

#include "object/task_work.h"

/* Each is replaced as soon as its task can sleep. */
static struct file *spares[64];
static unsigned int users;
/* Covers @users, and the filling of @spares. Anyone may empty one. */
static DEFINE_MUTEX(lock);

static int release(struct inode *inode, struct file *file);

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.release = release,
};

static int fill(void)
{
	unsigned int i;

	for (i = 0; users && i < ARRAY_SIZE(spares); i++) {
		struct file *file;

		if (READ_ONCE(spares[i]))
			continue;
		file = anon_inode_getfile("[sprof]", &operations, NULL, 0);
		if (IS_ERR(file))
			return PTR_ERR(file);
		/* Pairs with the exchange in sprof_task_work_add(). */
		smp_store_release(&spares[i], file);
	}
	return 0;
}

static int release(struct inode *inode, struct file *file)
{
	void (*work)(void) = file->private_data;

	if (!work)
		return 0;
	mutex_lock(&lock);
	fill();
	mutex_unlock(&lock);
	work();
	return 0;
}

bool sprof_task_work_add(void (*work)(void))
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(spares); i++) {
		struct file *file = xchg(&spares[i], NULL);

		if (file) {
			file->private_data = work;
			fput(file);
			return true;
		}
	}
	return false;
}

int sprof_task_work_get(void)
{
	int err;

	mutex_lock(&lock);
	users++;
	err = fill();
	mutex_unlock(&lock);
	if (err)
		sprof_task_work_put();
	return err;
}

void sprof_task_work_put(void)
{
	unsigned int i;

	mutex_lock(&lock);
	users--;
	for (i = 0; !users && i < ARRAY_SIZE(spares); i++) {
		struct file *file = xchg(&spares[i], NULL);

		if (file)
			fput(file);
	}
	mutex_unlock(&lock);
}
