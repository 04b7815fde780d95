/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. The rest is written for the newest. */
#ifndef SPROF_COMPAT_H
#define SPROF_COMPAT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/sched.h>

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

#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif

#endif
