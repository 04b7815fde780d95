// SPDX-License-Identifier: GPL-2.0
/* SPROF_SOURCE_UPROBE: instructions of a program or a library. */
#include <linux/file.h>
#include <linux/path.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "bounds.h"
#include "compat.h"
#include "source/probe.h"

struct site {
	struct sprof_uprobe uprobe;
	struct sprof_trigger *trigger;
};

struct uprobes {
	struct path path; /* the kernel's uprobes rely on us for the inode */
	unsigned int nr_attached;
	struct site sites[];
};

static struct sprof_trigger *trigger_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct site, uprobe.consumer)->trigger;
}

/* Is it certain that the current process will not be sampled? */
static bool is_unfollowed(struct sprof_sampler *sampler)
{
	bool found;

	if (!sampler->follows || READ_ONCE(sampler->from) == U64_MAX ||
	    atomic64_read(&sampler->threads->missed))
		return false;
	rcu_read_lock_sched();
	found = sprof_thread_find(sampler->threads, current);
	rcu_read_unlock_sched();
	return !found;
}

static bool wants(struct uprobe_consumer *consumer, struct mm_struct *mm)
{
	return mm != current->mm ||
	       !is_unfollowed(trigger_of(consumer)->sampler);
}

/* In the task, on its way back to user mode. */
static SPROF_UPROBE_HANDLER(on_site, consumer, regs)
{
	struct sprof_trigger *trigger = trigger_of(consumer);

	if (is_unfollowed(trigger->sampler))
		return UPROBE_HANDLER_REMOVE;
	sprof_probe_hit(trigger, &(struct sprof_hit){ regs });
	return 0;
}

static void detach_source(struct sprof_trigger *trigger)
{
	struct uprobes *uprobes = trigger->data;

	if (!uprobes->path.dentry)
		return;
	while (uprobes->nr_attached)
		sprof_uprobe_detach(
			&uprobes->sites[--uprobes->nr_attached].uprobe);
	uprobe_unregister_sync();
	path_put(&uprobes->path);
	uprobes->path.dentry = NULL;
}

static void free_source(struct sprof_trigger *trigger)
{
	detach_source(trigger);
	kvfree(trigger->data);
}

static int attach(struct sprof_trigger *trigger, const struct sprof_site *where)
{
	struct uprobes *uprobes = trigger->data;
	struct site *site = &uprobes->sites[uprobes->nr_attached];
	/* On an overlay, it is the underlying file that is mapped. */
	struct inode *inode = d_real_inode(uprobes->path.dentry);
	int err;

	if (!S_ISREG(inode->i_mode) ||
	    max(where->place, where->semaphore) >= (u64)i_size_read(inode))
		return -EINVAL;
	if (fatal_signal_pending(current))
		return -EINTR;
	site->trigger = trigger;
	site->uprobe.consumer.handler = on_site;
	site->uprobe.inode = inode;
	site->uprobe.offset = where->place;
	err = sprof_uprobe_attach(&site->uprobe, where->semaphore, wants);
	if (!err)
		uprobes->nr_attached++;
	return err == -ENOTSUPP || err == -ENOEXEC || err == -EIO ?
		       -EOPNOTSUPP :
		       err;
}

static int attach_all(struct sprof_trigger *trigger, const struct path *path,
		      const struct sprof_site *sites, unsigned int nr)
{
	struct uprobes *uprobes;
	int err = 0;

	uprobes = kvzalloc(struct_size(uprobes, sites, nr), GFP_KERNEL_ACCOUNT);
	if (!uprobes)
		return -ENOMEM;
	uprobes->path = *path;
	path_get(path);
	trigger->data = uprobes;
	while (!err && uprobes->nr_attached < nr)
		err = attach(trigger, &sites[uprobes->nr_attached]);
	if (err)
		free_source(trigger);
	return err;
}

static int attach_source(struct sprof_trigger *trigger,
			 const struct sprof_source *arg)
{
	struct sprof_site *sites;
	struct file *file;
	int err = sprof_probe_init(trigger, arg);

	if (err)
		return err;
	sites = sprof_read_sites(arg, SPROF_MAX_PROBE_SITES,
				 (struct sprof_site){ .semaphore = 1 });
	if (IS_ERR(sites))
		return PTR_ERR(sites);
	file = fget_raw(arg->fd);
	err = file ? attach_all(trigger, &file->f_path, sites, arg->nr_sites) :
		     -EBADF;
	if (file)
		fput(file);
	kvfree(sites);
	return err;
}

const struct sprof_source_type sprof_uprobe_source = {
	.number = SPROF_SOURCE_UPROBE,
	.feature = IS_ENABLED(CONFIG_UPROBES) ? SPROF_FEATURE_UPROBE : 0,
	.uses = SPROF_USES_COUNT | SPROF_USES_SITES | SPROF_USES_FD,
	.init = attach_source,
	.deinit = free_source,
	.stop = detach_source,
};
