/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that does, for a series of files, all that can block: it flushes
 * them to the disk, runs --on-rotate, and removes those beyond --max-files. It
 * outlives the recorder until the program has had every file.
 */
#ifndef RECORD_JANITOR_H
#define RECORD_JANITOR_H

#include <jansson.h>

#include "record/config.h"
#include "record/output.h"

struct janitor;

struct janitor *janitor_start(const struct record_config *config, int folder,
			      GError **error);
void janitor_destroy(struct janitor *janitor);

/* None of these three waits. They fail if the process has gone, or is stuck. */

/* @output has been given its name. */
bool janitor_add_file(struct janitor *janitor, const struct output *output,
		      GError **error);
/* The oldest file that was still being written is complete. */
bool janitor_end_file(struct janitor *janitor, GError **error);
/* Takes in what has gone wrong since last time. */
bool janitor_listen(struct janitor *janitor, GError **error);

/*
 * No more files will come. Waits for the work to be done, but not for long, and
 * keeps calling @meanwhile, if there is one.
 */
void janitor_finish(struct janitor *janitor, void (*meanwhile)(void *context),
		    void *context);

/* Sets "failures", a count, and "problems", the texts of the latest. */
void janitor_report(const struct janitor *janitor, json_t *status);

#endif
