/* SPDX-License-Identifier: GPL-2.0 */
/* The janitor's process; see janitor.h. */
#ifndef RECORD_CHORES_H
#define RECORD_CHORES_H

#include "record/config.h"

/* Each packet has one of these keys. */
#define CHORES_BEGUN \
	"begun" /* to it: a path from g_strescape(), and the file */
#define CHORES_ENDED "ended" /* to it */
#define CHORES_PROBLEM "problem" /* from it: a text */

/* Call in a new process that then exits. */
void chores_run(const struct record_config *config, int folder, int socket);

#endif
