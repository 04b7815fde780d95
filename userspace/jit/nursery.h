/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that starts watchers. They live long: forked from the recorder,
 * each would keep another copy of its memory, where now they share this one's.
 */
#ifndef JIT_NURSERY_H
#define JIT_NURSERY_H

#include "jit/watcher.h"

/* All zero until the first watcher is wanted. */
struct jit_nursery {
	pid_t pid;
	int socket;
};

/* Returns a new watcher's socket, or -1. It never blocks, nor does the socket. */
int jit_nursery_start(struct jit_nursery *nursery, const struct jit_job *job,
		      GError **error);

/* Kills the watchers too, but does not wait for them: they may be stuck. */
void jit_nursery_stop(struct jit_nursery *nursery);

#endif
