/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Left to itself, the kernel keeps new data in memory for half a minute, and a
 * power cut would leave an empty file. Every way to hurry it can block, so that
 * is the job of a process of its own.
 */
#ifndef RECORD_SYNCER_H
#define RECORD_SYNCER_H

#include <sys/types.h>

/* As often as ext4 commits its journal anyway, so as to disturb little. */
#define SYNC_SECONDS 5

/* For @fd, a file in @folder. Returns the process, or -1 if there is none. */
pid_t syncer_start(int fd, int folder);
void syncer_stop(pid_t syncer);

/* Makes the names in @folder last, where its file system has a way to. */
void sync_names(int folder);

#endif
