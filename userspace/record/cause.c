// SPDX-License-Identifier: GPL-2.0
#include "record/cause.h"

#include <glib.h>

/* The low byte of a clue is a cause, or 0. */
#define CAUSE_MASK 0xff
#define JUDGED (1U << 8)
#define KERNEL_LOCK (1U << 9)
#define LOOPBACK_RECEIVE (1U << 10)
#define TRANSMIT (1U << 11)

/*
 * How functions' names begin, without leading underscores; the first match
 * counts. Compilers inline and kernels rename, so each cause lists several
 * levels of its call chains.
 */
static const struct {
	uint32_t clue;
	const char *const *prefixes;
} rules[] = {
#define RULE(clue, ...)                     \
	{                                   \
		clue, (const char *const[]) \
		{                           \
			__VA_ARGS__, NULL   \
		}                           \
	}
	RULE(PROF_CAUSE_PAGING, "handle_mm_fault", "do_user_addr_fault",
	     "do_page_fault", "try_to_free_pages", "try_to_free_mem_cgroup",
	     "mem_cgroup_handle_over_high", "alloc_pages_slowpath"),
	RULE(PROF_CAUSE_NETWORK, "sk_", "sock_", "lock_sock", "skb_", "tcp_",
	     "udp", "inet", "unix_", "netlink_", "vsock_", "sys_accept",
	     "do_accept", "sys_connect", "sys_recv", "sys_send"),
	RULE(PROF_CAUSE_PIPE, "pipe_", "anon_pipe_", "ipipe_", "opipe_",
	     "fifo_open", "wait_for_partner", "splice_from_pipe_next"),
	RULE(PROF_CAUSE_LOCK, "futex_", "do_futex", "do_semtimedop",
	     "locks_lock_", "flock_", "posix_lock_", "fcntl_setlk",
	     "do_lock_file_wait"),
	/* A wait in kernel_clone() itself is for the child of a vfork(). */
	RULE(PROF_CAUSE_CHILD, "kernel_wait", "do_sys_wait", "kernel_clone"),
	RULE(PROF_CAUSE_SLEEP, "do_nanosleep", "hrtimer_nanosleep",
	     "do_cpu_nanosleep", "alarmtimer_do_nsleep", "timerfd_read",
	     "sigsuspend", "do_sigtimedwait", "do_sys_pause", "x64_sys_pause"),
	RULE(PROF_CAUSE_POLL, "do_poll", "do_sys_poll", "do_select",
	     "core_sys_select", "ep_poll", "do_epoll_", "io_cqring_wait",
	     "do_sys_io_uring_enter"),
	RULE(PROF_CAUSE_FILE, "filemap_", "folio_wait_", "folio_lock", "iomap_",
	     "blkdev_", "submit_bio", "blk_mq_", "rq_qos_",
	     "balance_dirty_pages", "wb_wait_", "vfs_fsync", "ksys_sync",
	     "sync_filesystem", "read_events", "do_io_getevents", "ext4_",
	     "jbd2_", "xfs_", "xlog_", "btrfs_", "f2fs_", "zfs_", "nfs", "rpc_",
	     "cifs_", "ceph_", "fuse_", "v9fs_", "p9_", "netfs_", "ovl_",
	     "path_openat", "filename_", "iterate_dir", "do_unlinkat",
	     "do_renameat", "do_mkdirat", "do_rmdir", "do_truncate"),
	/* These hide what their callers would suggest. */
	RULE(PROF_CAUSE_OTHER, "tty_", "n_tty_", "copy_process",
	     "do_signal_stop", "ptrace_stop"),
	RULE(KERNEL_LOCK, "mutex_lock", "rwsem_down_", "rt_mutex_",
	     "percpu_rwsem_wait"),
	RULE(LOOPBACK_RECEIVE, "process_backlog"),
	RULE(TRANSMIT, "dev_queue_xmit"),
#undef RULE
};

uint32_t cause_clue(const char *function)
{
	function += strspn(function, "_");
	for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
		for (const char *const *p = rules[i].prefixes; *p; p++)
			if (g_str_has_prefix(function, *p))
				return JUDGED | rules[i].clue;
	return JUDGED;
}

static bool has_cause(struct clues clues, enum prof_cause cause)
{
	for (unsigned int i = 0; i < clues.count; i++)
		if ((clues.frames[i] & CAUSE_MASK) == cause)
			return true;
	return false;
}

static bool has_flag(struct clues clues, uint32_t flag)
{
	for (unsigned int i = 0; i < clues.count; i++)
		if (clues.frames[i] & flag)
			return true;
	return false;
}

/* Skips the frames that pass a wake-up on to a poll(). */
static enum prof_cause innermost(struct clues clues, enum prof_cause skip)
{
	for (unsigned int i = 0; i < clues.count; i++) {
		enum prof_cause cause = clues.frames[i] & CAUSE_MASK;

		if (cause && cause != skip)
			return cause;
	}
	return PROF_CAUSE_NONE;
}

enum prof_cause cause_of_wait(struct clues waiter, struct clues waker, bool io)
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

bool cause_is_thread(uint32_t waker_flags, struct clues waker)
{
	/* A local packet is delivered in a softirq, inside its sender's call. */
	if (waker_flags & SPROF_WAKER_SOFTIRQ)
		return has_flag(waker, LOOPBACK_RECEIVE) &&
		       has_flag(waker, TRANSMIT);
	return waker_flags & SPROF_WAKER_THREAD;
}
