/* SPDX-License-Identifier: GPL-2.0 */
/* The run of "profile record --calls" that the process is in; see sprof/roster.h. */
#ifndef LIBCPROF_RUN_H
#define LIBCPROF_RUN_H

#include <limits.h>
#include <sprof/roster.h>
#include <sys/types.h>

#include "libcprof/system.h"

/*
 * Names the run's directory to a program that was meant to have no CPROF_DIR. It
 * comes after an extra LD_PRELOAD, and both are removed before main().
 */
#define RUN_VARIABLE "CPROF_RUN"

struct run {
	struct cprof_roster *roster;
	char dir[PATH_MAX];
};

/* A slot in the roster; NULL if it was full. */
struct reservation {
	struct cprof_slot *slot;
	union cprof_slot_state state;
};

/* NULL if there is none. The first call must be in a critical section. */
const struct run *cprof_run(void);

/* As cprof_run(), but never asks another copy of the library. */
const struct run *cprof_run_join(void);

/* Only the shared library has this, for a copy that is linked into the program. */
EXPORTED const struct run *cprof_shared_run(void);
#pragma weak cprof_shared_run

/* @key is as in struct cprof_slot. */
struct reservation cprof_run_reserve(const struct run *run,
				     enum cprof_absence absence, pid_t pid,
				     uint32_t key, const char *name);
void cprof_run_cancel(const struct run *run, struct reservation reservation);
void cprof_run_set_pid(struct reservation reservation, pid_t pid);

/* Lists the calling process for good. */
void cprof_run_report(const struct run *run, enum cprof_absence absence);

#endif
