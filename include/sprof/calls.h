/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The shared memory in which libcprof counts calls: a sparse file for each
 * process, named cprof.UID.BORN.PID.
 *
 *	header, objects and functions	appended to by the process
 *	records				likewise; their counters change
 *	baselines			a struct cprof_counters for each record:
 *					its values at the last reset
 *
 * Only readers use the baselines, so a reset needs no help from the process.
 * The process holds flock(LOCK_EX) on the file for as long as it has it mapped.
 * Readers keep each other out with an open file description lock.
 *
 * To take a snapshot, a reader raises the header's epoch. Before the process
 * first changes a record in a new epoch, it saves the counters. The state at the
 * start of the epoch can so be read at leisure, and nobody waits.
 *
 * Programs outlive the release that they were linked with. The magic and the
 * version never move; reserved bytes are zero, and may be given a meaning that
 * older readers can ignore. Any other change needs a new version.
 */
#ifndef SPROF_CALLS_H
#define SPROF_CALLS_H

#include <stdint.h>
#include <time.h>

#define CPROF_MAGIC 0x0a0d464f52504389ULL /* "\x89CPROF\r\n" */
#define CPROF_VERSION 1

#define CPROF_DEFAULT_DIR "/dev/shm"
#define CPROF_PREFIX "cprof."
#define CPROF_RUN_PREFIX "cprof-run." /* of a directory of "record --calls" */
#define CPROF_COMM_BYTES 16
#define CPROF_MAX_BUILD_ID 64
#define CPROF_COST_SCALE 256

enum cprof_clock {
	CPROF_CLOCK_MONOTONIC, /* a tick is a nanosecond */
	CPROF_CLOCK_TSC,
};

struct cprof_header {
	uint64_t magic; /* written last */
	uint32_t version;
	uint32_t clock;
	uint64_t born; /* nanoseconds since 1970 */
	uint64_t began; /* in ticks */
	uint64_t exited; /* in ticks; 0 unless it has called exit() */
	uint64_t records_offset;
	uint64_t baselines_offset;
	uint32_t pid;
	uint32_t epoch;
	char name[CPROF_COMM_BYTES];

	/* Ticks that a call's hooks add, times CPROF_COST_SCALE. */
	uint32_t callee_cost;
	uint32_t caller_cost;

	uint32_t names_end; /* the offset after the last object or function */
	uint32_t nr_records;
	uint64_t lost_calls; /* that no record could take */
	uint64_t evicted; /* ended processes removed to make room for this one */

	/* A reset sets these, and clears the two above. */
	uint64_t reset; /* in ticks */

	/* How far its CLOCK_MONOTONIC is ahead of the initial time namespace's. */
	int64_t clock_offset;
	uint8_t reserved[128];
};

#define CPROF_OBJECT_SYMTAB (1U << 0) /* more than the exported names */
#define CPROF_OBJECT_UNREAD (1U << 1) /* the mapped file could not be opened */

/* Objects and functions are known by their offsets, which are multiples of 8. */
struct cprof_object {
	uint64_t size;
	uint64_t mtime; /* nanoseconds since 1970 */
	uint32_t flags;
	uint32_t build_id_size;
	uint8_t build_id[CPROF_MAX_BUILD_ID];
	char path[];
};

struct cprof_function {
	uint64_t address; /* ELF virtual; with no object, the process's */
	uint32_t size;
	uint32_t object; /* or 0 */
	char name[]; /* not demangled; "" if it has none */
};

enum cprof_kind {
	CPROF_NONE, /* record 0 */
	CPROF_THREAD, /* the root of a tree; its counters mean nothing */
	CPROF_CURSOR, /* where a thread, or a signal handler in it, is now */
	CPROF_CALL,
	CPROF_OVERFLOW, /* calls past a limit; its children are a flat list */
	CPROF_UNCERTAIN, /* callers may be missing here, or be gone already */
};

struct cprof_counters {
	union {
		uint64_t calls;
		uint64_t node; /* of a cursor */
	};
	union {
		uint64_t ticks; /* self time, with the hooks' cost */
		uint64_t since; /* of a cursor: later time is not in @node yet */
	};
};

/* Several records may stand for one path; readers add them up. */
struct cprof_record {
	struct cprof_counters now;
	struct cprof_counters saved; /* at the start of @epoch */
	uint32_t epoch;
	uint32_t kind;
	/* An earlier record. A cursor's is the cursor it interrupts, or 0. */
	uint32_t parent;
	union {
		struct {
			uint32_t function; /* of a call */
			uint32_t depth;
		};
		struct {
			uint32_t tid; /* 0 if several threads have used it */
			char name[CPROF_COMM_BYTES];
		};
	};
};

_Static_assert(sizeof(struct cprof_header) == 256, "the layout is fixed");
_Static_assert(sizeof(struct cprof_record) == 64, "the layout is fixed");

static inline uint64_t cprof_nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline uint64_t cprof_ticks(enum cprof_clock clock)
{
#ifdef __x86_64__
	if (__builtin_expect(clock == CPROF_CLOCK_TSC, 1))
		return __builtin_ia32_rdtsc();
#endif
	return cprof_nanoseconds(CLOCK_MONOTONIC);
}

#endif
