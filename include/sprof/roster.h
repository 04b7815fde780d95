/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The roster of "profile record --calls" lists the processes whose calls are not
 * counted. It is a file in the run's directory, which every process maps as
 * libcprof is loaded, and so can still write after chroot() or setuid().
 *
 * Before a process executes a program, it fills a slot for it. That program's
 * libcprof frees the slot. A slot that is left therefore names a program in which
 * the library did not come up, whatever the cause.
 *
 * The mapping holds flock(LOCK_SH), which shows the recorder whether any process
 * has outlived the command. Nobody trusts the contents.
 */
#ifndef SPROF_ROSTER_H
#define SPROF_ROSTER_H

#include <sprof/calls.h>
#include <string.h>

#define CPROF_ROSTER CPROF_PREFIX "roster"
#define CPROF_ROSTER_MAGIC 0x315254534f524389ULL /* "\x89CROSTR1" */
#define CPROF_ROSTER_SLOTS 511

/* Why a process is not counted, as far as that could be foreseen. */
enum cprof_absence {
	CPROF_SLOT_FREE,
	CPROF_SLOT_FILLING,
	CPROF_UNEXPLAINED,
	CPROF_STATIC,
	CPROF_PRIVILEGED,
	CPROF_OTHER_LOADER,
	CPROF_NO_LIBRARY,
	CPROF_NO_DIRECTORY,
	CPROF_OWN_DIRECTORY,
	CPROF_NO_ENVIRONMENT,
	CPROF_SHELL, /* the process is counted, but not what its system() ran */
	CPROF_NO_MEMORY,
	CPROF_NR_ABSENCES
};

union cprof_slot_state {
	uint64_t word; /* all change at once */
	struct {
		uint32_t pid; /* 0 until it is known */
		uint32_t absence : 8;
		uint32_t ticket : 24; /* tells one use of the slot from the next */
	};
};

struct cprof_slot {
	union cprof_slot_state state;
	uint32_t key; /* of the program that may free it, or 0 */
	char name[52];
};

struct cprof_roster {
	uint64_t magic;
	uint32_t tickets;
	uint32_t unlisted; /* processes that found no free slot */
	/* The recorder's CPROF_DEPTH and CPROF_PATHS, or 0. */
	uint32_t depth;
	uint32_t paths;
	uint8_t reserved[40];
	struct cprof_slot slots[CPROF_ROSTER_SLOTS];
};

_Static_assert(sizeof(struct cprof_roster) == 32768, "the layout is fixed");

static inline const char *cprof_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* Never 0. It leaves out the directory, which a search of PATH adds. */
static inline uint32_t cprof_program_key(const char *path)
{
	uint32_t key = 0;

	for (const char *at = cprof_base_name(path); *at; at++)
		key = key * 131 + (unsigned char)*at;
	return key ?: 1;
}

#endif
