/* SPDX-License-Identifier: GPL-2.0 */
/* What the processes of a round of stress share. */
#ifndef SUPPORT_ROUND_H
#define SUPPORT_ROUND_H

#include <stdatomic.h>

#include "dice.h"
#include "module/support/process.h"

/* A file system of the round's own, for the storm's programs and the profiles. */
#define STAGE "/tmp/sprof-stage"

#define TOTALS(X)                                     \
	X(rounds, "rounds")                           \
	X(recordings, "recordings")                   \
	X(sessions, "sessions without a recorder")    \
	X(refusals, "starts refused")                 \
	X(samples, "samples kept")                    \
	X(lost, "samples lost")                       \
	X(freezes, "recorders stopped and continued") \
	X(kills, "recorders killed")                  \
	X(hotplugs, "CPUs taken offline")             \
	X(forks, "forks")                             \
	X(execs, "execs")                             \
	X(mmaps, "mmaps")                             \
	X(dlopens, "dlopens")                         \
	X(modules, "other modules loaded")            \
	X(squeezes, "times that memory ran low")      \
	X(perfs, "runs of perf")

struct totals {
#define X(name, words) atomic_ulong name;
	TOTALS(X)
#undef X
	atomic_ulong by_source[16]; /* samples, by SPROF_SOURCE_* */
	pid_t driver; /* the ancestor of them all */
};

/* In shared memory. */
extern struct totals *totals;

/* Starts the load. @everything leaves out no part of it. */
void storm_start(bool everything);
/* Fails if any part of it has. */
void storm_stop(void);

/* Each makes one recording under the storm, and checks it. */
void record_by_command(unsigned int lane);
void record_by_device(unsigned int lane);

#endif
