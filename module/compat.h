/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. The rest is written for the newest. */
#ifndef SPROF_COMPAT_H
#define SPROF_COMPAT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/uprobes.h>

#include "probed.h"

#ifdef CONFIG_PREEMPT_RT
#error "sprof takes mmap_lock in interrupts, which PREEMPT_RT does not allow"
#endif

#if !defined(CONFIG_CGROUPS) || !defined(CONFIG_PERF_EVENTS)
#error "sprof needs a kernel with CONFIG_CGROUPS and CONFIG_PERF_EVENTS"
#endif

#ifndef SPROF_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fire)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fire;
}
#endif

#ifndef SPROF_HAVE_FILE_USER_PATH
static inline const struct path *file_user_path(struct file *file)
{
	return &file->f_path;
}
#endif

#ifndef SPROF_HAVE_INODE_GET_CTIME
static inline struct timespec64 inode_get_ctime(const struct inode *inode)
{
	return inode->i_ctime;
}
#endif

#ifndef SPROF_HAVE_INODE_GET_MTIME
static inline struct timespec64 inode_get_mtime(const struct inode *inode)
{
	return inode->i_mtime;
}
#endif

#if defined(CONFIG_X86) && !defined(SPROF_HAVE_APIC_SEND_IPI_MASK)
#define __apic_send_IPI_mask(mask, vector) apic->send_IPI_mask(mask, vector)
#endif

#ifdef SPROF_HAVE_UPROBE_COOKIE
#define SPROF_UPROBE_HANDLER(name, consumer, regs)                       \
	int name(struct uprobe_consumer *consumer, struct pt_regs *regs, \
		 __u64 *cookie)
#else
#define SPROF_UPROBE_HANDLER(name, consumer, regs) \
	int name(struct uprobe_consumer *consumer, struct pt_regs *regs)
#endif

/* A uprobe is known by its place or, in later kernels, by a handle. */
struct sprof_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
};

typedef bool sprof_uprobe_filter(struct uprobe_consumer *consumer,
				 struct mm_struct *mm);

#ifdef SPROF_HAVE_UPROBE_UNREGISTER_SYNC
static inline int sprof_uprobe_attach(struct sprof_uprobe *probe,
				      loff_t semaphore,
				      sprof_uprobe_filter *filter)
{
	probe->consumer.filter = filter;
	probe->handle = uprobe_register(probe->inode, probe->offset, semaphore,
					&probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
}

static inline void sprof_uprobe_detach(struct sprof_uprobe *probe)
{
	uprobe_unregister_nosync(probe->handle, &probe->consumer);
}
#else
/* Here a handler can have itself removed with no filter to confirm it. */
static inline int sprof_uprobe_attach(struct sprof_uprobe *probe,
				      loff_t semaphore,
				      sprof_uprobe_filter *filter)
{
	return uprobe_register_refctr(probe->inode, probe->offset, semaphore,
				      &probe->consumer);
}

static inline void sprof_uprobe_detach(struct sprof_uprobe *probe)
{
	uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
}

static inline void uprobe_unregister_sync(void)
{
}
#endif

#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif

#endif
