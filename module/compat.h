/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernels. The rest is written for the newest. */
#ifndef SPROF_COMPAT_H
#define SPROF_COMPAT_H

#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/uprobes.h>
#include <linux/workqueue.h>

#include "conftest.h"

#ifdef CONFIG_PREEMPT_RT
#error "sprof takes mmap_lock in interrupts, which PREEMPT_RT does not allow"
#endif

#if !defined(CONFIG_CGROUPS) || !defined(CONFIG_PERF_EVENTS)
#error "sprof needs a kernel with CONFIG_CGROUPS and CONFIG_PERF_EVENTS"
#endif

/*
 * This option came with the fix for CVE-2023-3269. Before it, a stack grew under the
 * read lock, so a walk that interrupted the change could spin in the tree for ever.
 */
#ifndef CONFIG_LOCK_MM_AND_FIND_VMA
#error "this kernel changes mappings under the read lock, which could hang a stack walk: sprof needs Linux 6.1.37, 6.3.11, 6.4.1 or later"
#endif

#ifdef CONFIG_UNWINDER_GUESS
#error "this kernel only guesses its call stacks: sprof needs CONFIG_UNWINDER_ORC or CONFIG_UNWINDER_FRAME_POINTER"
#endif

/* KVM may hand the PMU to a guest, and starts none while a counter includes guests. */
#define SPROF_COUNTERS_SKIP_GUESTS IS_ENABLED(CONFIG_PERF_GUEST_MEDIATED_PMU)

#ifdef SPROF_HAVE_WIDE_CLONE_FLAGS
#define SPROF_CLONE_FLAGS u64
#else
#define SPROF_CLONE_FLAGS unsigned long
#endif

#ifdef SPROF_HAVE_EXIT_GROUP_DEAD
#define SPROF_EXIT_HOOK(name, data, task) \
	void name(void *data, struct task_struct *task, bool group_dead)
#else
#define SPROF_EXIT_HOOK(name, data, task) \
	void name(void *data, struct task_struct *task)
#endif

#ifndef SPROF_HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

/* These kernels map a device's memory with small pages only. */
#if !defined(SPROF_HAVE_PMD_SPECIAL) && \
	!defined(CONFIG_ARCH_SUPPORTS_HUGE_PFNMAP)
#define pmd_special(pmd) false
#define pud_special(pud) false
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

#ifdef CONFIG_X86_FRED
#define sprof_uses_fred() cpu_feature_enabled(X86_FEATURE_FRED)
#define sprof_fred_saw_syscall(regs) ((regs)->fred_ss.type == EVENT_TYPE_OTHER)
#else
#define sprof_uses_fred() false
#define sprof_fred_saw_syscall(regs) false
#endif

/*
 * When a cgroup has used its CPU quota, later kernels stop each task as it returns to
 * user mode. Earlier ones take the whole group off the runqueue, with its tasks.
 */
#ifdef SPROF_HAVE_TASK_THROTTLED
#define SPROF_THROTTLES_GROUPS false
#define sprof_task_throttled(task) ((task)->throttled)
#else
#define SPROF_THROTTLES_GROUPS IS_ENABLED(CONFIG_CFS_BANDWIDTH)
#define sprof_task_throttled(task) false
#endif

#ifdef CONFIG_CFS_BANDWIDTH
#define sprof_group_of(entity) ((entity)->parent)
#define sprof_group_has_tasks(entity) ((entity)->runnable_weight)
#else
#define sprof_group_of(entity) ((struct sched_entity *)NULL)
#define sprof_group_has_tasks(entity) false
#endif

/* Under mmap_lock: a number that changes whenever a writer takes the lock. */
#ifdef SPROF_HAVE_MM_LOCK_SEQCOUNT
#define SPROF_COUNTS_MMAP_WRITES true
#define sprof_mmap_writes(mm) raw_read_seqcount(&(mm)->mm_lock_seq)
#else
#define SPROF_COUNTS_MMAP_WRITES false
#define sprof_mmap_writes(mm) 0
#endif

#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif

#endif
