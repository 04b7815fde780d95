// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/waits.h"

#include <glib.h>
#include <linux/futex.h>

#include "base/name_rule.h"

/* The low byte of a frame class is a cause, or 0. */
#define CAUSE_MASK 0xff
#define JUDGED (1U << 8)
#define KERNEL_LOCK (1U << 9)
#define LOOPBACK_RECEIVE (1U << 10)
#define TRANSMIT (1U << 11)
#define TIMER (1U << 12)
#define EXIT (1U << 13)
#define SIGNAL (1U << 14)

/* Of glibc's and musl's plain mutexes, once a thread waits. */
#define MUTEX_CONTENDED 2
#define PID_LIMIT (4U << 20)

/*
 * How functions' names begin, without leading underscores; the first match
 * counts. Compilers inline and kernels rename, so each cause lists several
 * levels of its call chains.
 */
static const struct name_rule rules[] = {
	NAME_RULE(PROF_CAUSE_PAGING, "handle_mm_fault", "do_user_addr_fault",
		  "do_page_fault", "try_to_free_pages",
		  "try_to_free_mem_cgroup", "mem_cgroup_handle_over_high",
		  "alloc_pages_slowpath"),
	NAME_RULE(PROF_CAUSE_NETWORK, "sk_", "sock_", "lock_sock", "skb_",
		  "tcp_", "udp", "inet", "unix_", "netlink_", "vsock_",
		  "sys_accept", "do_accept", "sys_connect", "sys_recv",
		  "sys_send"),
	NAME_RULE(PROF_CAUSE_PIPE, "pipe_", "anon_pipe_", "ipipe_", "opipe_",
		  "fifo_open", "wait_for_partner", "splice_from_pipe_next"),
	NAME_RULE(PROF_CAUSE_LOCK, "futex_", "do_futex", "do_semtimedop",
		  "locks_lock_", "flock_", "posix_lock_", "fcntl_setlk",
		  "do_lock_file_wait", "sys_futex", "sys_flock"),
	/* A wait in kernel_clone() itself is for the child of a vfork(). */
	NAME_RULE(PROF_CAUSE_CHILD, "kernel_wait", "do_sys_wait",
		  "kernel_clone", "sys_wait", "sys_vfork"),
	NAME_RULE(PROF_CAUSE_SLEEP, "do_nanosleep", "hrtimer_nanosleep",
		  "do_cpu_nanosleep", "alarmtimer_do_nsleep", "timerfd_read",
		  "sigsuspend", "do_sigtimedwait", "do_sys_pause",
		  "x64_sys_pause", "ia32_sys_pause", "sys_pause",
		  "sys_nanosleep", "sys_clock_nanosleep", "sys_rt_sigsuspend"),
	NAME_RULE(PROF_CAUSE_POLL, "do_poll", "do_sys_poll", "do_select",
		  "core_sys_select", "ep_poll", "do_epoll_", "io_cqring_wait",
		  "do_sys_io_uring_enter", "sys_poll", "sys_ppoll",
		  "sys_select", "sys_pselect", "sys_epoll_"),
	NAME_RULE(PROF_CAUSE_FILE, "filemap_", "folio_wait_", "folio_lock",
		  "iomap_", "blkdev_", "submit_bio", "blk_mq_", "rq_qos_",
		  "balance_dirty_pages", "wb_wait_", "vfs_fsync", "ksys_sync",
		  "sync_filesystem", "read_events", "do_io_getevents", "ext4_",
		  "jbd2_", "xfs_", "xlog_", "btrfs_", "f2fs_", "zfs_", "nfs",
		  "rpc_", "cifs_", "ceph_", "fuse_", "v9fs_", "p9_", "netfs_",
		  "ovl_", "path_openat", "filename_", "iterate_dir",
		  "do_unlinkat", "do_renameat", "do_mkdirat", "do_rmdir",
		  "do_truncate", "sys_fsync", "sys_fdatasync"),
	/* These hide what their callers would suggest. */
	NAME_RULE(PROF_CAUSE_OTHER, "tty_", "n_tty_", "copy_process",
		  "do_signal_stop", "ptrace_stop"),
	NAME_RULE(KERNEL_LOCK, "mutex_lock", "rwsem_down_", "rt_mutex_",
		  "percpu_rwsem_wait"),
	NAME_RULE(LOOPBACK_RECEIVE, "process_backlog"),
	NAME_RULE(TRANSMIT, "dev_queue_xmit"),
	/* process_timeout() ends in a jump, which leaves only its caller. */
	NAME_RULE(TIMER, "hrtimer_wakeup", "call_timer_fn", "timerfd_tmrproc",
		  "it_real_fn", "posix_timer_fn", "alarmtimer_fired",
		  "io_cqring_timer_wakeup", "io_cqring_min_timer_wakeup",
		  "io_timeout_fn"),
	NAME_RULE(EXIT, "do_exit"),
	NAME_RULE(SIGNAL, "signal_wake_up", "complete_signal", "send_signal",
		  "zap_other_threads", "zap_process", "do_coredump",
		  "vfs_coredump"),
};

uint32_t cause_frame_class(const char *function)
{
	function += strspn(function, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
		for (const char *const *p = rules[i].names; *p; p++)
			if (g_str_has_prefix(function, *p))
				return JUDGED | rules[i].class;
	return JUDGED;
}

static bool has_cause(struct frame_classes classes, enum prof_cause cause)
{
	for (unsigned int i = 0; i < classes.count; i++)
		if ((classes.frames[i] & CAUSE_MASK) == cause)
			return true;
	return false;
}

static bool has_flag(struct frame_classes classes, uint32_t flag)
{
	for (unsigned int i = 0; i < classes.count; i++)
		if (classes.frames[i] & flag)
			return true;
	return false;
}

/* Skips the frames that pass a wake-up on to a poll(). */
static enum prof_cause innermost(struct frame_classes classes,
				 enum prof_cause skip)
{
	for (unsigned int i = 0; i < classes.count; i++) {
		enum prof_cause cause = classes.frames[i] & CAUSE_MASK;

		if (cause && cause != skip)
			return cause;
	}
	return PROF_CAUSE_NONE;
}

enum prof_cause cause_of_wait(struct frame_classes waiter,
			      struct frame_classes waker, bool io)
{
	enum prof_cause cause = innermost(waiter, PROF_CAUSE_NONE);

	/* A fault reads its page through the file system's functions. */
	if (has_cause(waiter, PROF_CAUSE_PAGING))
		return PROF_CAUSE_PAGING;
	if (cause == PROF_CAUSE_POLL &&
	    innermost(waker, PROF_CAUSE_POLL) == PROF_CAUSE_NETWORK)
		return PROF_CAUSE_NETWORK;
	if (cause)
		return cause;
	if (io)
		return PROF_CAUSE_FILE;
	return has_flag(waiter, KERNEL_LOCK) ? PROF_CAUSE_LOCK :
					       PROF_CAUSE_OTHER;
}

bool cause_is_thread(uint32_t waker_flags, struct frame_classes waker)
{
	/* A local packet is delivered in a softirq, inside its sender's call. */
	if (waker_flags & SPROF_WAKER_SOFTIRQ)
		return has_flag(waker, LOOPBACK_RECEIVE) &&
		       has_flag(waker, TRANSMIT);
	return waker_flags & SPROF_WAKER_THREAD;
}

bool cause_is_signal(struct frame_classes waker)
{
	return has_flag(waker, SIGNAL);
}

uint32_t cause_ending(bool by_thread, struct frame_classes waker)
{
	if (by_thread)
		return has_flag(waker, EXIT) ? PROF_SAMPLE_WAKER_EXITED : 0;
	/* A timer that does work, such as sending a packet again, is no timeout. */
	for (unsigned int i = 0; i < waker.count; i++) {
		enum prof_cause cause = waker.frames[i] & CAUSE_MASK;

		if (waker.frames[i] & TIMER)
			return PROF_SAMPLE_WOKEN_BY_IRQ | PROF_SAMPLE_TIMEOUT;
		if (cause && cause != PROF_CAUSE_POLL)
			break;
	}
	return PROF_SAMPLE_WOKEN_BY_IRQ;
}

uint32_t cause_futex_hint(const struct sprof_wait *wait, uint32_t flags)
{
	uint32_t command = wait->futex_op & FUTEX_CMD_MASK,
		 value = wait->futex_value;

	if (!(wait->flags & SPROF_WAIT_FUTEX))
		return 0;
	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 ||
	    (command == FUTEX_WAIT && value == MUTEX_CONTENDED))
		return PROF_SAMPLE_FUTEX_MUTEX;
	/* A join waits on the thread's ID, which the kernel clears with a shared wake-up. */
	if (!(wait->futex_op & FUTEX_PRIVATE_FLAG) && value > 1 &&
	    value < PID_LIMIT &&
	    flags & (PROF_SAMPLE_WAKER_EXITED | PROF_SAMPLE_OPEN |
		     PROF_SAMPLE_UNFINISHED))
		return PROF_SAMPLE_FUTEX_JOIN;
	return 0;
}
