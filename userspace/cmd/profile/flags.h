/* SPDX-License-Identifier: GPL-2.0 */
/* The options of the commands in enum verb: who takes each, and its help. */
#ifndef CMD_PROFILE_FLAGS_H
#define CMD_PROFILE_FLAGS_H

#include <stddef.h>

#include "cmd/defaults.h"

/* An option with a letter goes by that. */
enum {
	OPT_CALLS = 256,
	OPT_CGROUP,
	OPT_COVER,
	OPT_DELAY,
	OPT_DEPTH,
	OPT_DURATION,
	OPT_KEEP,
	OPT_MAX_FILES,
	OPT_MAX_SIZE,
	OPT_NAME,
	OPT_NMI,
	OPT_NO_WALL,
	OPT_ON_ROTATE,
	OPT_ROTATE,
	OPT_RTC,
	OPT_STALLS,
	OPT_USER,
	OPT_VERSION,
	OPT_WALL,
};

struct flag {
	const char *name;
	int key;
	unsigned int verbs;
	const char *value; /* NULL if it takes none; in brackets if optional */
	const char *help;
};

/* In the order of the help. A name of NULL ends them. */
extern const struct flag all_flags[];

#endif
