/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's side of sprof/roster.h. */
#ifndef CALLS_ROSTER_H
#define CALLS_ROSTER_H

#include "calls/collect.h"

/* False if the dynamic loader of the program @command would fail on libcprof. */
bool roster_can_preload(const char *command);

/* Returns its descriptor, or -1. The first slot is for the program @command. */
int roster_create(const struct folder *folder, const char *command,
		  GError **error);

/* Warns of each process that it lists. The command had the PID @command. */
void roster_warn(int fd, pid_t command, struct collection *collection);

#endif
