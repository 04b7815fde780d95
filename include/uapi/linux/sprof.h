/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/sprof.
 *
 * Each open descriptor is one session. Closing it, for any reason, stops
 * sampling and frees everything. Opening needs CAP_SYS_ADMIN and CAP_SYSLOG,
 * and is refused under confidentiality lockdown. A session moves one way:
 *
 *     new --SETUP--> ready --START--> running --STOP--> stopped
 *
 * Rules that every ioctl follows:
 *
 *  - The argument starts with its own size. A longer structure is accepted if
 *    the part that the module does not know is zero, and gets E2BIG if not,
 *    or if it is over a page. One shorter than the first version gets EINVAL.
 *  - Unknown flags and non-zero reserved fields get EINVAL.
 *  - A call in the wrong state gets EBADFD, a bad pointer EFAULT, and an
 *    unknown request ENOTTY. A refused call changes nothing.
 *  - Pointers travel as 64-bit numbers, so 32-bit callers see the same layout.
 *  - Times are nanoseconds of CLOCK_MONOTONIC in the initial time namespace.
 *    Process IDs are those of the opener's PID namespace, 0 outside it.
 */
#ifndef _UAPI_LINUX_SPROF_H
#define _UAPI_LINUX_SPROF_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define SPROF_ABI_VERSION 1

#define SPROF_IOC_MAGIC 0xBC
#define SPROF_IOC_INFO _IO(SPROF_IOC_MAGIC, 0)
#define SPROF_IOC_SETUP _IO(SPROF_IOC_MAGIC, 1)
#define SPROF_IOC_SOURCE _IO(SPROF_IOC_MAGIC, 2)
#define SPROF_IOC_FOLLOW _IO(SPROF_IOC_MAGIC, 3)
#define SPROF_IOC_START _IO(SPROF_IOC_MAGIC, 4)
#define SPROF_IOC_STOP _IO(SPROF_IOC_MAGIC, 5)
#define SPROF_IOC_STATS _IO(SPROF_IOC_MAGIC, 6)
#define SPROF_IOC_CLAIM _IO(SPROF_IOC_MAGIC, 7)
#define SPROF_IOC_TABLE _IO(SPROF_IOC_MAGIC, 8)
#define SPROF_IOC_FORGET _IO(SPROF_IOC_MAGIC, 9)
#define SPROF_IOC_KSYM _IO(SPROF_IOC_MAGIC, 10)
#define SPROF_IOC_COVERAGE _IO(SPROF_IOC_MAGIC, 11)
#define SPROF_IOC_SPOOL _IO(SPROF_IOC_MAGIC, 12)
#define SPROF_IOC_FETCH _IO(SPROF_IOC_MAGIC, 13)
#define SPROF_IOC_LIST_WAITS _IO(SPROF_IOC_MAGIC, 14)
#define SPROF_IOC_INTERPRETER _IO(SPROF_IOC_MAGIC, 15)

/* SPROF_IOC_INFO, in any state: what this module can do. All output. */

#define SPROF_FEATURE_TIMER (1ULL << 0) /* SPROF_SOURCE_TIMER */
#define SPROF_FEATURE_FOLLOW (1ULL << 1) /* SPROF_SETUP_FOLLOW */
#define SPROF_FEATURE_WAIT (1ULL << 2) /* SPROF_SOURCE_WAIT */
#define SPROF_FEATURE_NMI (1ULL << 3) /* SPROF_SOURCE_NMI */
#define SPROF_FEATURE_COUNTER (1ULL << 4) /* SPROF_SOURCE_COUNTER */
#define SPROF_FEATURE_COUNTER_NMI (1ULL << 5) /* hardware ones raise an NMI */
#define SPROF_FEATURE_TRACEPOINT (1ULL << 6) /* SPROF_SOURCE_TRACEPOINT */
#define SPROF_FEATURE_KPROBE (1ULL << 7) /* SPROF_SOURCE_KPROBE */
#define SPROF_FEATURE_UPROBE (1ULL << 8) /* SPROF_SOURCE_UPROBE */
#define SPROF_FEATURE_COVER (1ULL << 9) /* SPROF_SOURCE_COVER */
/* Hardware counters stop in KVM's guests, or else KVM might not start one. */
#define SPROF_FEATURE_COUNTER_NO_GUEST (1ULL << 10)
#define SPROF_FEATURE_SPOOL (1ULL << 11) /* SPROF_IOC_SPOOL and _FETCH */
#define SPROF_FEATURE_NAMES (1ULL << 12) /* SPROF_SETUP_NAMES */
#define SPROF_FEATURE_MORE_STACKS (1ULL << 13) /* SPROF_SETUP_MORE_STACKS */
/* SPROF_IOC_LIST_WAITS, SPROF_SETUP_TASKS, and the fields that came with them. */
#define SPROF_FEATURE_OPEN_WAITS (1ULL << 14)
/* SPROF_SETUP_INTERPRETERS, SPROF_LIST_AGAIN, and the fields that came with them. */
#define SPROF_FEATURE_INTERPRETERS (1ULL << 15)

struct sprof_info {
	__u32 size;
	__u32 abi; /* changes only if the rules above are broken */
	__aligned_u64 features;
	__aligned_u64 now;
	__aligned_u64 min_ring_bytes;
	__aligned_u64 max_ring_bytes;
	__aligned_u64 min_period; /* of the timer, in nanoseconds */
	__aligned_u64 max_period;
	__aligned_u64 max_table_bytes; /* all tables of a session together */
	__u32 nr_cpus; /* one more than the highest possible CPU */
	__u32 max_sessions;
	__u32 max_sources;
	__u32 max_depth;
	__u32 max_copy_bytes;
	__u32 max_record_bytes; /* a read() buffer this large always works */
	__u32 max_objects;
	__u32 max_threads;
	__u32 max_rows;
	__u32 max_rules;
	__u32 max_probe_sites; /* of one kprobe or uprobe source */
	__u32 max_cover_sites;
};

/*
 * SPROF_IOC_SETUP, on a new session: allocate the rings.
 *
 * EINVAL: a value outside the limits of sprof_info.
 * ENODEV: @cpus names no online CPU.
 * EBUSY:  max_sessions are set up already.
 * ENOMEM: the rings would take over half of the available memory, or half of
 *         the limit of the caller's cgroup, which pays for the whole session.
 */

/* Sample only the threads that SPROF_IOC_FOLLOW adds. */
#define SPROF_SETUP_FOLLOW (1U << 0)
/*
 * Kernel code that is generated, such as BPF's, may have made way for other code by the
 * time a sample is read. So each sample brings the names of such frames. A frame whose
 * code has no name, or whose name finds no room, is 0.
 */
#define SPROF_SETUP_NAMES (1U << 1)
/* A struct sprof_copy may have more than one stack. */
#define SPROF_SETUP_MORE_STACKS (1U << 2)
/* While the session has a WAIT source, send SPROF_RECORD_FORK and _ARGS. */
#define SPROF_SETUP_TASKS (1U << 3)
/* Allow SPROF_IOC_INTERPRETER, after which samples may have a struct sprof_interpreted. */
#define SPROF_SETUP_INTERPRETERS (1U << 4)

struct sprof_setup {
	__u32 size;
	__u32 flags;
	__aligned_u64 ring_bytes; /* for each CPU; rounded down to pages */
	__u32 depth; /* most user frames in a sample, at least 1 */
	__u32 copy_bytes; /* most stack bytes in a sprof_copy; 0: no copies */
	__aligned_u64 cpus; /* bitmap: CPU n is bit n % 8 of byte n / 8 */
	__u32 cpus_bytes; /* 0, with @cpus 0: every CPU */
	__u32 reserved;
	__aligned_u64 cgroup; /* sample only in and below this one; 0: anywhere */
};

/*
 * SPROF_IOC_SOURCE, when ready: add something that decides when to sample.
 * Returns its number, which samples and tallies carry.
 *
 * EOPNOTSUPP: unknown @type.  ENOSPC: max_sources exist.
 */

/* Only find out whether it could be added, and return 0 if so. */
#define SPROF_SOURCE_F_TRY (1U << 0)

/*
 * A timer on each CPU, which fires at the session's ticks: sprof_stats.started plus
 * sprof_tick_time() of <sprof/ticks.h>. There is one tick, at a random place, in each
 * interval of @period, so no periodic program stays in step with them. A sample's
 * weight is in nanoseconds: the period in force, times the ticks it stands for if the
 * timer was late or the capture long. While sampling takes more than @budget percent of
 * a CPU, or all sessions together take more than that and 40 percent, that CPU's period
 * doubles, and it keeps one tick in two.
 */
#define SPROF_SOURCE_TIMER 1

/*
 * The time that threads spend off the CPU, as SPROF_RECORD_WAIT. A wait has two
 * parts, blocked and then runnable, each weighed in nanoseconds. A part that
 * lasts a period or more weighs its own length. A shorter one weighs a period for each
 * tick in it, counting its first instant and not its last. So every part that holds a
 * tick has weight. The ticks are a timer's of the same @period, doubled @shift times, and
 * further by @budget as for the timer. A wait that weighs nothing has no record, unless
 * it has had an OPEN one.
 *
 * Waits are clipped to the time from START to STOP. Those in progress at STOP
 * follow it, as fast as the reader makes room. A wait belongs to the CPU on which it
 * ends, or the thread was at STOP, and has no record if the session leaves that out
 * and it has had no OPEN one.
 *
 * EEXIST: the session has such a source.  EINVAL: @shift is over 8.
 */
#define SPROF_SOURCE_WAIT 2

/*
 * As the timer, but each CPU is sampled from an NMI that another's timer sends,
 * and so also where interrupts are off. A sender that has them off is late. The
 * senders take turns, up to three eighths of a period after each tick (but 60 to 750
 * microseconds), so that none is sampled in its own timer's interrupt. The
 * senders are the session's CPUs; if it has only one, another that is not isolated
 * is borrowed. A CPU that hotplug leaves with no sender has its time counted as
 * unsampled. Until STOP, an NMI from elsewhere that reaches a sampled CPU passes for
 * one of these: the kernel sees no unknown NMI, SERR or IOCHK in it.
 *
 * EOPNOTSUPP: not on this architecture.  ENODEV: there is no CPU to send.
 * EBUSY: the machine has such a source.
 */
#define SPROF_SOURCE_NMI 3

/*
 * An event of perf_event_open(2), on each CPU: a hardware one, or a software one
 * from page faults to emulation faults. It is sampled once in @period events, and
 * a sample weighs the events counted on that CPU since the last; at a rate, what is
 * beyond four periods is counted as unsampled instead. Over @budget,
 * samples are left out at random, and their weight joins the next one's. A CPU
 * that comes online gets its counter a moment later.
 *
 * EOPNOTSUPP: another kind of event.  EBUSY: no counter is free.
 * Otherwise as perf_event_open(2): ENOENT if a CPU lacks the event.
 */
#define SPROF_SOURCE_COUNTER 4

#define SPROF_COUNTER_RATE (1U << 8) /* @period is samples a second instead */
#define SPROF_COUNTER_NO_USER (1U << 9)
#define SPROF_COUNTER_NO_KERNEL (1U << 10)

/*
 * The next three are probes. A sample is taken at one hit in @period, at random
 * intervals, and weighs the hits on that CPU since the last. The idle task's hits
 * count like any other's. Over @budget the intervals grow. So the weights read,
 * and the tallies' lost_weight, owed and unsampled, add up to the hits. Unsampled
 * are those inside another probe's handler, sprof's included, or where RCU is off:
 * of any thread, and for kprobes of any CPU. perf drops, uncounted, a tracepoint's
 * hit inside one of its own software handlers. A tally's hindered is not 0 if START
 * or STOP found a reason for more to be missing: a BPF program on the tracepoint,
 * the function's module unloaded, or kprobes switched off.
 * Where interrupts are off, a flood of hits uses the last known mappings.
 */

/*
 * The event whose ID in tracefs is @event_config. A CPU that comes online is
 * probed a moment later.
 *
 * EINVAL: no such event.  EPERM: the kernel lets nobody sample it.
 * EOPNOTSUPP: it is a kprobe or an event probe that was defined in tracefs.
 * ENODEV: none of its CPUs is online.
 */
#define SPROF_SOURCE_TRACEPOINT 5

/*
 * The entries of kernel functions: each site's @place is an address.
 *
 * EINVAL: not kernel code, or code that the kernel lets nobody probe.
 * EPERM: not the entry of a function that can be traced, where entries are.
 * ENODEV: kprobes are switched off.  E2BIG: over max_probe_sites.
 * EBUSY: the machine has a COVER source.
 */
#define SPROF_SOURCE_KPROBE 6

/*
 * Instructions of the regular file that @fd names: each site's @place is a file
 * offset. The file's mount is busy until STOP. With SPROF_SETUP_FOLLOW, a process
 * that is not followed stops paying for a site at its first hit, and for good.
 * The kernel looks at an instruction only when the file is mapped, and later skips
 * a bad one in silence: have a private, read-only mapping of it during this call.
 *
 * EBADF: no such descriptor.  EINVAL: no regular file, or an offset past its end.
 * EOPNOTSUPP: an instruction, or a file system, that cannot be probed.
 * E2BIG: over max_probe_sites.
 */
#define SPROF_SOURCE_UPROBE 7

/*
 * Takes no samples, but notes which of its sites are reached: each @place is the
 * address of a kernel instruction. Only what the session would sample counts, and
 * nothing that the process that called START does outside interrupts; nor its
 * children, without SPROF_SETUP_FOLLOW. A site's probe goes soon after its first
 * hit. A site that the kernel refuses, that is in sprof or that is ftrace's, at a
 * function's entry, is no error; SPROF_IOC_COVERAGE tells. @period and @budget
 * are 0.
 *
 * ENODEV: kprobes are switched off.  E2BIG: over max_cover_sites.
 * EBUSY: the machine has a KPROBE source.
 */
#define SPROF_SOURCE_COVER 8

/* For COVER: needed only if the one before it, and all its spares, are refused. */
#define SPROF_SITE_SPARE (1U << 0)

struct sprof_site {
	__aligned_u64 place;
	__aligned_u64 semaphore; /* UPROBE: an SDT's file offset, or 0 */
	__u32 flags;
	__u32 reserved;
};

/* What a type has no use for is zero. */
struct sprof_source {
	__u32 size;
	__u32 flags;
	__u32 type;
	__u32 budget; /* 1 to 50; 0 means 25 */
	__aligned_u64 period;
	__aligned_u64 event_config;
	__u32 event_type;
	__u32 cpus_bytes;
	__aligned_u64 cpus; /* as in sprof_setup: a counter's kind of core */
	__aligned_u64 sites; /* pointer to struct sprof_site[nr_sites] */
	__u32 nr_sites; /* at least 1; @place rises strictly */
	__s32 fd;
	__u32 shift; /* WAIT: its period is doubled so many times from the start */
	__u32 reserved;
};

/*
 * SPROF_IOC_COVERAGE, once set up: a byte for each site of a COVER source.
 *
 * ENOENT: @source is no such source.  EINVAL: @nr_sites is not its own.
 */

#define SPROF_COVER_NOT_RUN 0
#define SPROF_COVER_RUN 1
#define SPROF_COVER_REFUSED 2 /* the kernel allows no probe there */
#define SPROF_COVER_MISSED 3 /* it may have run, unseen by the probe */
#define SPROF_COVER_UNUSED 4 /* a spare that was not needed */
#define SPROF_COVER_GONE 5 /* not run before its module was unloaded */

struct sprof_coverage {
	__u32 size;
	__u32 flags;
	__u32 source;
	__u32 nr_sites;
	__aligned_u64 states; /* pointer to __u8[nr_sites] */
};

/*
 * SPROF_IOC_FOLLOW, when ready or running, with SPROF_SETUP_FOLLOW: sample a
 * process, its threads and its descendants, present and future. The caller is
 * left out unless it is that process. Threads past max_threads are counted in
 * sprof_stats.threads_missed; their descendants are not.
 *
 * ESRCH: no such process.  EBADFD: also without SPROF_SETUP_FOLLOW.
 */

/* Hold off until the process next completes an execve(). */
#define SPROF_FOLLOW_FROM_EXEC (1U << 0)

struct sprof_follow {
	__u32 size;
	__u32 flags;
	__u32 pid;
	__u32 reserved;
};

/*
 * SPROF_IOC_START, when ready and with a source, and SPROF_IOC_STOP, when
 * running, take the argument 0. Nothing that happens after STOP is sampled, but
 * records about what came before may follow: read until the end of the file,
 * and then the tallies are final.
 */

/*
 * SPROF_IOC_STATS, once set up: running totals. The module fills in up to
 * @nr_tallies entries, @tally_size bytes apart, and sets @nr_tallies to the
 * number that exist: one for each source on each CPU that has been sampled or
 * is about to be. EINVAL: entries are asked for, and @tally_size is over a page
 * or does not reach the end of sprof_tally.hindered.
 */

struct sprof_tally {
	__u32 cpu;
	__u32 source;
	__aligned_u64 taken; /* every sample is either read or lost */
	__aligned_u64 lost; /* the ring was full, or a capture was under way */
	__aligned_u64 lost_weight;
	__aligned_u64 idle; /* ticks of the idle task; not part of @taken */
	__aligned_u64 idle_weight;
	__aligned_u64 late; /* ticks that went into another's weight */
	__aligned_u64 slowed; /* ticks at a longer period than was asked for */
	__aligned_u64 cost; /* nanoseconds spent sampling */
	__aligned_u64 unsampled; /* weight that no sample could stand for */
	__aligned_u64 throttled; /* times that the kernel paused the counter */
	__aligned_u64 failures; /* to get a counter for a CPU that came online */
	__aligned_u64 owed; /* weight that is waiting for a next sample to join */
	__aligned_u64 hindered; /* see the probes */
	/* The most that the budget has doubled the period in the last second or two. */
	__aligned_u64 shift;
};

struct sprof_stats {
	__u32 size;
	__u32 flags;
	__aligned_u64 tallies; /* in: pointer to struct sprof_tally[] */
	__u32 tally_size; /* in */
	__u32 nr_tallies; /* in and out */
	__aligned_u64 now;
	__aligned_u64 started; /* 0 until START */
	__aligned_u64 stopped; /* 0 until STOP */
	__aligned_u64 table_bytes;
	__aligned_u64 threads; /* followed, and not yet reaped */
	__aligned_u64 threads_missed;
	__aligned_u64 objects_missed; /* look-ups that found too many */
	__aligned_u64 pins_expired; /* files let go before they were claimed */
	__aligned_u64 notes_lost; /* MAPS, KMOD, FORK and ARGS; memory ran out */
	__aligned_u64 seed; /* of the ticks; fixed at SETUP */
	__aligned_u64 waits_listed; /* see SPROF_IOC_LIST_WAITS */
};

/*
 * SPROF_IOC_LIST_WAITS, when running with a WAIT source: report the waits in progress
 * that began before @before, each once, with SPROF_WAIT_OPEN. It does not block. When the
 * last such record can be read, and those of the waits that ended too soon to be listed,
 * sprof_stats.waits_listed becomes @before, and poll() reports input until the next
 * read(). A request that comes during a listing follows it.
 *
 * EBADFD: also without a WAIT source.
 */

/* Also report those that have been already, with the stacks that can be read by now. */
#define SPROF_LIST_AGAIN (1U << 0)

struct sprof_list_waits {
	__u32 size;
	__u32 flags;
	__aligned_u64 before;
};

/*
 * An object is a file that is mapped as code; once the file has been written,
 * linked or unlinked, it is another object. The module numbers objects from
 * 1, never reuses a number, and announces each with SPROF_RECORD_OBJECT; the
 * ioctls know it once that has been read. The module pins the file until it is
 * claimed, for ten seconds at most, and again if a later sample meets it. A pin
 * is dropped in the background, so it may outlast the session by a moment.
 *
 * SPROF_IOC_CLAIM returns a close-on-exec O_PATH descriptor for the file and
 * drops the pin. It does not call into the file system, so it cannot block
 * there. Open /proc/self/fd/N to get at the bytes.
 *
 * SPROF_IOC_FORGET frees an object and its share of a table. If its file is met
 * again it becomes a new object. Unread records may still name the old one.
 *
 * ENOENT: no such object.  ESTALE, from CLAIM: no file is pinned.
 */

struct sprof_object_id {
	__u32 size;
	__u32 flags;
	__u32 object;
	__u32 reserved;
};

/*
 * SPROF_IOC_SPOOL, when ready: a pin or a descriptor keeps a mount busy, so have files
 * copied into memory instead. A process that ends or execs waits for the copies of its
 * files, a second at most, and then has none of its mounts held. Left out are files on the
 * same mounts as the @lasting descriptors, those over 128 MiB, and those for which the
 * spool has no room. It holds 256 MiB, or an eighth of the available memory or of the
 * cgroup's limit. A copy is there until its last descriptor is closed.
 *
 * EEXIST: it has been done.  E2BIG: over 16 descriptors.  EBADF: one is not open.
 */

struct sprof_spool_setup {
	__u32 size;
	__u32 flags;
	__aligned_u64 lasting; /* pointer to __s32[nr_lasting] */
	__u32 nr_lasting;
	__u32 reserved;
};

/*
 * SPROF_IOC_FETCH is CLAIM, and also says whether the descriptor is a copy's, and of what.
 * The original was unchanged when it was copied. A copy's own time, mode and owner mean
 * nothing.
 *
 * After SPOOL, both can get EAGAIN: it is being copied, which poll() does not report the
 * end of. ESTALE then also means that its process could wait no longer.
 */

#define SPROF_FOUND_COPY (1U << 0) /* without this, the rest is not set */
#define SPROF_FOUND_REACHABLE (1U << 1) /* @path starts at the caller's root */
#define SPROF_FOUND_READABLE \
	(1U << 2) /* whoever opened it had the right to read */

struct sprof_origin {
	__s64 mtime_sec
		__attribute__((aligned(8))); /* replaces the announced one */
	__u32 mtime_nsec;
	__u32 found;
	char path[4096]; /* as a link in /proc/self/fd would give it */
};

struct sprof_fetch {
	__u32 size;
	__u32 flags;
	__u32 object;
	__u32 reserved;
	__aligned_u64
		origin; /* pointer to a struct sprof_origin to fill in, or 0 */
};

/*
 * SPROF_IOC_TABLE, once set up: give an object its unwind table, once.
 *
 * Row i covers the file offsets from offsets[i] up to offsets[i + 1], the last
 * row all that follow, and its rule is rules[indices[i]]. Offsets rise
 * strictly. Code before the first row has no rule. A table with no rows says
 * that there is no unwind data, so that the module stops copying stacks.
 *
 * With @share, the object uses that object's table and the rest must be zero.
 *
 * ENOENT: no such object, or @share has no table.  EEXIST: it has one already.
 * EINVAL: a malformed table.  E2BIG: over max_rows or max_rules.
 * ENOSPC: over max_table_bytes.
 */

struct sprof_table {
	__u32 size;
	__u32 flags;
	__u32 object;
	__u32 share;
	__u32 nr_rows;
	__u32 nr_rules;
	__aligned_u64 offsets; /* pointer to __u32[nr_rows] */
	__aligned_u64 indices; /* pointer to __u16[nr_rows] */
	__aligned_u64 rules; /* pointer to struct sprof_rule[nr_rules] */
};

/* Registers go by their DWARF numbers, below this. */
#define SPROF_NR_REGS 32

/* Where the caller's value of a register is. Unused fields are zero. */
#define SPROF_LOC_LOST 0 /* nowhere */
#define SPROF_LOC_IN_REG 1 /* in @reg; its own number if it is unchanged */
#define SPROF_LOC_AT_CFA 2 /* in memory at the CFA plus @offset */
#define SPROF_LOC_AT_REG 3 /* in memory at @reg plus @offset */

struct sprof_loc {
	__u8 how;
	__u8 reg;
	__s16 offset;
};

/* Only a STEP rule uses the fields after @kind; in the others they are zero. */
#define SPROF_RULE_NONE 0 /* no unwind data: try the frame pointer */
#define SPROF_RULE_STEP 1
#define SPROF_RULE_ROOT 2 /* the outermost frame: the stack is whole */
#define SPROF_RULE_UNSUPPORTED 3 /* unwind data that a rule cannot express */

/* The CFA is the word at the usual address, plus @cfa_addend. */
#define SPROF_RULE_F_DEREF (1U << 0)
/* A signal trampoline: the next frame was interrupted, and made no call. */
#define SPROF_RULE_F_SIGNAL (1U << 1)
/* The frame pointer leads to another stack, anywhere. The next frame is GUESSED. */
#define SPROF_RULE_F_SWITCH (1U << 2)
/* Just after a clone(): if register 0 is zero, this is the child, and a root. */
#define SPROF_RULE_F_CLONED (1U << 3)
/*
 * With DEREF and SWITCH, at the base of Go's system stack. @cfa_reg points to its
 * g, and the CFA is instead the word at the address that DEREF gives: the g that
 * the thread is working for, or zero for none, which makes this frame a root. The
 * offsets of @ra and @aux say where a g has its PC and stack pointer.
 */
#define SPROF_RULE_F_GOROUTINE (1U << 4)

/*
 * How to get from a frame to its caller. The canonical frame address (CFA),
 * which is the caller's stack pointer, is register @cfa_reg plus @cfa_offset.
 */
struct sprof_rule {
	__u8 kind;
	__u8 flags;
	__u8 cfa_reg;
	__u8 reserved;
	__s32 cfa_offset;
	__s32 cfa_addend;
	struct sprof_loc ra; /* the return address */
	struct sprof_loc fp; /* the frame pointer */
	struct sprof_loc aux; /* one more: rbx on x86-64, x30 on arm64 */
};

/*
 * SPROF_IOC_INTERPRETER, once set up with SPROF_SETUP_INTERPRETERS: an object is an
 * interpreter, and @layout says how to find the frames of the code that it interprets. It
 * need not have its unwind table yet. The structures are CPython's, but the module knows
 * no version of it.
 *
 * ENOENT: no such object.  EEXIST: it has a layout already.
 * EINVAL: a field lies outside its structure, or lacks one that it needs.
 * ENOSPC: the session has 1,024 layouts that differ.
 * EBADFD: also without SPROF_SETUP_INTERPRETERS.
 */

#define SPROF_LAYOUT_SEGMENTS 4

/*
 * Members are offsets into the structure that their group is named for, unless they say
 * otherwise. One that is called optional is 0 where the interpreter has no such field.
 */
struct sprof_layout {
	/* The object's segments of code, by file offset. Unused ones are zero. */
	struct {
		__u32 offset;
		__u32 size;
		/* The runtime's address, less the one that file offset 0 would have. */
		__s64 runtime __attribute__((aligned(8)));
	} segments[SPROF_LAYOUT_SEGMENTS];
	struct {
		__u16 interpreters; /* the head of their list */
	} runtime;
	struct {
		__u16 next;
		__u16 threads; /* the head of their list */
		__u16 gil; /* optional; without it, the GIL's fields are in the runtime */
	} interpreter;
	struct {
		__u16 holder; /* a thread; the next 32 bits are 1 while it holds the GIL */
		__u16 size; /* the bytes from @holder on, which include its futexes */
	} gil;
	struct {
		__u16 next;
		__u16 id; /* less than 4,096 below the thread pointer, or equal to it */
		__u16 top; /* its innermost frame, or cframe if there are such */
	} thread;
	/* One lies on the native stack for each call of the interpreter's loop. */
	struct {
		__u16 frame; /* the innermost of that call */
		__u16 previous; /* optional; without it, there are no cframes */
	} cframe;
	struct {
		__u16 size;
		__u16 previous;
		__u16 code; /* the pointer's two lowest bits are ignored */
		__u16 instruction; /* a pointer with @code.bytecode; else a 32-bit index */
		__u16 copy; /* optional: a 32-bit index into @code.copies, or 0 */
		__u16 owner; /* optional: a byte */
		/* From this value of @owner up, it is a shim on the native stack. */
		__u16 shim;
	} frame;
	struct {
		__u16 size; /* which its type must confirm */
		__u16 type;
		__u16 type_size; /* where a type has the size of its objects */
		__u16 name;
		__u16 file;
		__u16 first_line; /* 32 bits */
		__u16 table; /* of lines: a bytes object */
		__u16 version; /* optional: 32 bits that no other code has had, or 0 */
		__u16 bytecode; /* optional */
		__u16 copies; /* optional: points to a count, and then to bytecodes */
	} code;
	struct {
		__u16 length;
		__u16 state;
		/* The bit in @state at which width (3 bits), "compact" and "ASCII" begin. */
		__u16 shift;
		__u16 ascii; /* the characters, if they are that */
		__u16 wide; /* and if not */
	} string;
	struct {
		__u16 size;
		__u16 data;
	} bytes;
	__u16 format; /* up to 255: the caller's word for its tables of lines */
};

struct sprof_interpreter {
	__u32 size;
	__u32 flags;
	__u32 object;
	__u32 reserved;
	struct sprof_layout layout;
};

/*
 * SPROF_IOC_KSYM, in any state: name the kernel function that now holds
 * @address. Names are NUL-terminated; @module is empty outside modules.
 *
 * ENOENT: no symbol covers it.
 */

struct sprof_ksym {
	__u32 size;
	__u32 flags;
	__aligned_u64 address; /* in */
	__aligned_u64 start;
	__aligned_u64 length;
	char module[64];
	char name[512];
};

/*
 * read() returns whole records, each a multiple of 8 bytes long. Skip the types
 * that you do not know. Samples are only roughly in time order, and waits in
 * none. An object or a cgroup is announced before any record that names it, and a
 * KMOD record comes before any sample taken after it.
 *
 * poll() reports input once a ring passes its watermark, an OBJECT, MAPS or
 * KMOD record waits, many FORK and ARGS records do, a sample is the first to lack
 * an object's table, a listing of waits is complete, or the session has stopped and
 * no more records will come;
 * before SETUP it reports POLLERR, and read() EBADFD. A blocking read() with
 * nothing to return waits for input; a non-blocking one gets EAGAIN. After the
 * last record comes end of file. EMSGSIZE: the next record does not fit.
 *
 * A full ring drops new samples and counts them. Other records do not use the
 * rings, so samples never crowd them out.
 */

#define SPROF_RECORD_SAMPLE 1
#define SPROF_RECORD_OBJECT 2
#define SPROF_RECORD_MAPS 3
#define SPROF_RECORD_KMOD 4
#define SPROF_RECORD_WAIT 5
#define SPROF_RECORD_CGROUP 6
#define SPROF_RECORD_FORK 7
#define SPROF_RECORD_ARGS 8

struct sprof_record {
	__u16 type;
	__u16 fixed; /* bytes before the variable part, this header included */
	__u32 size; /* bytes in all */
};

/*
 * A user frame is 64 bits: an object and a file offset or, for code with no
 * file, SPROF_FRAME_ADDRESS and a virtual address. Bit 59 is clear.
 */
#define SPROF_FRAME_ADDRESS (1ULL << 63)
#define SPROF_FRAME_EXACT (1ULL << 62) /* not a return address */
#define SPROF_FRAME_GUESSED (1ULL << 61) /* reached by a frame pointer */
#define SPROF_FRAME_SIGNAL (1ULL << 60) /* a signal trampoline */
#define SPROF_FRAME_VALUE(frame) ((frame) & ((1ULL << 59) - 1))
#define SPROF_FRAME_OBJECT(frame) ((__u32)(SPROF_FRAME_VALUE(frame) >> 32))
#define SPROF_FRAME_OFFSET(frame) ((__u32)(frame))

/*
 * An interpreted frame is 64 bits too: this flag, the number of its code, and its
 * position in that. The position is 2 more than the frame's instruction index, or than
 * its offset in the bytecode, or else SPROF_NO_POSITION. Code 0 could not be described.
 */
#define SPROF_FRAME_INTERPRETED (1ULL << 59)
#define SPROF_POSITION_BITS 24
#define SPROF_NO_POSITION ((1U << SPROF_POSITION_BITS) - 1)
#define SPROF_FRAME_CODE(frame) \
	(SPROF_FRAME_VALUE(frame) >> SPROF_POSITION_BITS)
#define SPROF_FRAME_POSITION(frame) ((__u32)(frame)&SPROF_NO_POSITION)

/* How the user stack ended. Anything after NONE, known or not, is a cut. */
#define SPROF_END_WHOLE 0
#define SPROF_END_NONE 1 /* no user context: kernel thread, exec, exit */
#define SPROF_END_DEPTH 2 /* sprof_setup.depth was reached */
#define SPROF_END_NO_RULE 3 /* no unwind data, and no usable frame pointer */
#define SPROF_END_UNSUPPORTED 4 /* such a rule, or a lost register */
#define SPROF_END_UNREADABLE 5 /* the stack page is not in memory */
#define SPROF_END_BAD_FRAME 6 /* it led outside code, or down the stack */
#define SPROF_END_NO_TABLE 7 /* the object's table is not loaded yet */
#define SPROF_END_NO_MAPS 8 /* the mappings were locked, and none are known */
#define SPROF_END_COMPAT 9 /* a 32-bit program's frame pointers ran out */
#define SPROF_END_MOVED 10 /* a waiting thread ran before its stack was read */
#define SPROF_END_ENTRY 11 /* in the midst of a kernel entry, exit or switch */
/* The module sends none of these three; the recorder makes them of perf's records. */
#define SPROF_END_COPY 12 /* the stack goes on past its copy */
#define SPROF_END_CHAIN \
	13 /* there were only frame pointers, and they ran out */
#define SPROF_END_ABSENT 14 /* no call stack was taken */
/* Only in a struct sprof_interpreted: its frames were changing, damaged or not in memory. */
#define SPROF_END_INTERPRETED 15

#define SPROF_SAMPLE_KERNEL (1U << 0) /* in kernel mode */
#define SPROF_SAMPLE_SOFTIRQ (1U << 1) /* serving a softirq */
#define SPROF_SAMPLE_KERNEL_CUT (1U << 2) /* the kernel stack is not whole */
#define SPROF_SAMPLE_OLD_MAPS (1U << 3) /* used the last known mappings */
#define SPROF_SAMPLE_COPY (1U << 4) /* it has a struct sprof_copy */
#define SPROF_SAMPLE_IRQS_OFF (1U << 5) /* the code had interrupts off */
#define SPROF_SAMPLE_NMI (1U << 6) /* taken in an NMI */
/* The CPU was running a virtual machine. The stacks are the host's that entered it. */
#define SPROF_SAMPLE_GUEST (1U << 7)
#define SPROF_SAMPLE_INTERPRETED \
	(1U << 8) /* it has a struct sprof_interpreted */

/*
 * The variable part is @nr_kernel kernel addresses and then @nr_user user
 * frames, each leaf first, then perhaps interpreted frames, and then perhaps a copy.
 * Kernel addresses after the first are return addresses. With SPROF_SETUP_NAMES, the
 * record's last @name_bytes are a series of struct sprof_kmod_function.
 *
 * This structure never grows, as sprof_wait embeds it. A new field goes at the
 * end of each record's fixed part.
 */
struct sprof_sample {
	struct sprof_record head;
	__aligned_u64 time;
	__aligned_u64 weight;
	__aligned_u64 born; /* when the process began: PIDs are reused */
	__u32 pid;
	__u32 tid;
	__u32 cpu;
	__u32 flags;
	__u16 nr_kernel;
	__u16 nr_user;
	__u8 source;
	__u8 end;
	__u16 name_bytes;
	char comm[16]; /* the thread's name; NUL-terminated if shorter */
	char process[16]; /* its thread group leader's */
	__aligned_u64 cgroup; /* version 2's ID, which is its folder's inode */
};

/*
 * Followed by @description_bytes of struct sprof_description, and then by @nr_entries
 * entries of 64 bits, leaf first. An entry is an interpreted frame, or else ends a run: the
 * frames that one call of the interpreter's loop is executing. With SPROF_RUN_PLACED, the
 * rest of it is the index of that call among the user frames. Without, it is an address
 * within that call's part of the stack, which the walk did not get to. If the layout has
 * neither cframes nor shims, there are no such entries, and each frame has its own call.
 *
 * The frames number at most sprof_setup.depth, and 2,048.
 */
struct sprof_interpreted {
	__u32 object; /* the interpreter */
	__u32 description_bytes;
	__u16 nr_entries;
	__u8 end; /* SPROF_END_WHOLE, _DEPTH or _INTERPRETED */
	__u8 reserved[5];
};

#define SPROF_RUN_PLACED (1ULL << 63)

#define SPROF_MAX_TEXT_BYTES 1024
#define SPROF_MAX_LINE_TABLE_BYTES 65536

/*
 * What a number of code stands for. It comes before any other use of the number, in the
 * first sample that has it. A number is never given to other code, and is out of use after
 * nine seconds; the same code then gets another, as it does on each CPU.
 *
 * Followed by the name, the file's name and the table of lines, each padded to 8 bytes. A
 * part is cut at the limits above, and is empty if it was not in memory or found no room.
 */
struct sprof_description {
	__aligned_u64 code;
	__u32 first_line;
	__u32 table_bytes;
	__u16 name_bytes;
	__u16 file_bytes;
	__u8 name_width; /* each character is a code point of 1, 2 or 4 bytes */
	__u8 file_width;
	__u8 format; /* as in the layout */
	__u8 table_cut; /* 1 unless the table is whole, which an empty one may be */
};

struct sprof_task {
	__aligned_u64 born;
	__u32 pid;
	__u32 tid;
	char comm[16];
	char process[16];
};

#define SPROF_WAKER_THREAD (1U << 0) /* the thread itself did it */
#define SPROF_WAKER_SOFTIRQ (1U << 1) /* a softirq, run on that thread */
#define SPROF_WAKER_IRQ (1U << 2) /* an interrupt of that thread */

#define SPROF_WAKER_DEPTH 32

/* What ended a blocked wait. All zero if that is not known. */
struct sprof_waker {
	__aligned_u64 born;
	__u32 pid;
	__u32 tid;
	char comm[16];
	char process[16];
	__u32 flags;
	__u32 nr_kernel;
	__aligned_u64 kernel[SPROF_WAKER_DEPTH]; /* innermost return addresses */
};

#define SPROF_WAIT_IO (1U << 0) /* the kernel counts it as waiting for I/O */
#define SPROF_WAIT_UNFINISHED (1U << 1) /* it went on past STOP */
/*
 * The wait was still in progress at @sample.time. It was blocked if @woken equals that,
 * and is reported once more if a later listing finds it runnable. This record has no
 * weight, and is in no tally. One with WAS_OPEN and the same @began always follows when the
 * wait ends, or at STOP, though the two may be read in either order. That one stands for
 * the whole wait, and may weigh nothing. It has the same @pid, @tid and @born. If it finds
 * no room it comes with a later listing or after STOP, without stacks.
 */
#define SPROF_WAIT_OPEN (1U << 2)
#define SPROF_WAIT_WAS_OPEN (1U << 3)
/* For most of the runnable part, a cgroup's CPU quota kept the thread from running. */
#define SPROF_WAIT_THROTTLED (1U << 4)
/* It was in futex(2), and the @futex_ fields are set. */
#define SPROF_WAIT_FUTEX (1U << 5)
/* It waited on that futex, which is part of an interpreter's global lock. */
#define SPROF_WAIT_GIL (1U << 6)

/*
 * The thread was blocked from @began to @woken, and then runnable until
 * @sample.time. Of @sample.weight, @blocked_weight is the first part's. The
 * stacks, in the variable part as for any sample, are where it stopped running.
 */
struct sprof_wait {
	struct sprof_sample sample;
	__aligned_u64 began;
	__aligned_u64 woken;
	__aligned_u64 blocked_weight;
	__u32 flags;
	__u32 reserved;
	struct sprof_waker waker; /* only if @blocked_weight is not 0 */
	__u32 futex_op;
	__u32 futex_value; /* that the word was expected to have */
	__aligned_u64 futex_address;
	struct sprof_task holder; /* of the GIL, at @sample.time; or all zero */
};

/*
 * A thread whose waits are recorded has created another, or a process. Like the next, it
 * comes before any record about the new thread, unless notes_lost counts it.
 */
struct sprof_fork_record {
	struct sprof_record head;
	__aligned_u64 time;
	struct sprof_task creator;
	struct sprof_task child;
};

#define SPROF_ARGS_BYTES 4096

/*
 * Followed by the first @length bytes of a process's arguments, each with its NUL, and
 * padding. It comes at each exec, and for any other process before its first OPEN wait or
 * its wait at STOP, unless the process is outside the session's PID namespace. The bytes
 * end early at a page that is not in memory.
 */
struct sprof_args_record {
	struct sprof_record head;
	struct sprof_task task;
	__u32 length; /* SPROF_ARGS_BYTES at most */
	__u32 reserved;
};

#define SPROF_REGS_COMPAT (1U << 0) /* a 32-bit program */

/* The state of a stack walk. */
struct sprof_regs {
	__aligned_u64 pc;
	__u32 valid; /* bit n: r[n] is known */
	__u32 flags;
	__aligned_u64 r[SPROF_NR_REGS];
};

/*
 * What the reader needs to finish a walk that ended in NO_TABLE or NO_MAPS.
 * @regs belong to the sample's last frame. @length bytes of stack follow, from
 * @address up; pages that were not in memory are zero. A copy is made only if
 * it leaves half of the ring free. With SPROF_SETUP_MORE_STACKS, where the walk may go
 * on from a signal handler's or a runtime's own stack, @nr_more struct sprof_stack follow
 * the bytes. Together they stay within sprof_setup.copy_bytes.
 */
struct sprof_copy {
	struct sprof_regs regs;
	__aligned_u64 maps; /* a MAPS record, which may be yet to come */
	__aligned_u64 address;
	__u32 length;
	__u32 nr_more;
};

/* Followed by its @length bytes. */
struct sprof_stack {
	__aligned_u64 address;
	__u32 length;
	__u32 reserved;
};

#define SPROF_OBJECT_FILE 0
#define SPROF_OBJECT_VDSO 1 /* as in any 64-bit process; nothing to claim */

struct sprof_object_record {
	struct sprof_record head;
	__u32 object;
	__u32 kind;
	__aligned_u64 file_size; /* with the time: has it been rewritten? */
	__s64 mtime_sec __attribute__((aligned(8)));
	__u32 mtime_nsec;
	__u32 uid; /* who opened it, for file systems that refuse root */
	__u32 gid;
	__u32 reserved;
};

struct sprof_mapping {
	__aligned_u64 start;
	__aligned_u64 end;
	__u32 object; /* 0: code with no file */
	__u32 offset; /* of @start in the file */
};

/*
 * A process's executable mappings, close in time to the copies that name them:
 * samples use an @id for about a second. The variable part is @nr_mappings
 * struct sprof_mapping by address, and empty if they could not be read.
 */
struct sprof_maps_record {
	struct sprof_record head;
	__aligned_u64 id;
	__u32 nr_mappings;
	__u32 reserved;
};

#define SPROF_KMOD_GOING (1U << 0) /* unloading; else loading */

/* Followed by the name, a NUL and padding: @size bytes in all. */
struct sprof_kmod_function {
	__aligned_u64 start;
	__u32 length;
	__u32 size;
};

/*
 * A kernel module comes or goes, with its functions, since SPROF_IOC_KSYM may
 * not know them by the time a sample is read. The variable part is a series of
 * struct sprof_kmod_function. A large module takes several records, all with
 * one @time.
 */
struct sprof_kmod_record {
	struct sprof_record head;
	__aligned_u64 time;
	__u32 flags;
	__u32 reserved;
	char name[64];
};

/*
 * Followed by the cgroup's path from the root of the whole hierarchy, a NUL and
 * padding. A cgroup may be announced again at any time, and is if thousands of
 * others have been since. If hundreds are new at once and the reader is late,
 * some are announced only with a later sample.
 */
struct sprof_cgroup_record {
	struct sprof_record head;
	__aligned_u64 id;
};

#endif /* _UAPI_LINUX_SPROF_H */
