/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A signal does not say whether it was sent to one process or to its whole group. So an
 * idle process of the same group is asked whether it has had the signal too.
 */
#ifndef CMD_PROFILE_WITNESS_H
#define CMD_PROFILE_WITNESS_H

#include <stdbool.h>
#include <sys/types.h>

struct witness {
	pid_t pid;
	int socket;
};

/* @argv is this program's own. Sets errno on failure. */
bool witness_start(struct witness *witness, char **argv);
void witness_stop(struct witness *witness);

/* Each of its signals counts once. It may wait some milliseconds for one. */
bool witness_had(const struct witness *witness, int number);

#endif
