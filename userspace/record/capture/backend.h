/* SPDX-License-Identifier: GPL-2.0 */
/* Which back end a recording uses. */
#ifndef RECORD_CAPTURE_BACKEND_H
#define RECORD_CAPTURE_BACKEND_H

#include "record/capture/capture.h"

/* @name is the value of --backend. "auto" gives NULL. */
bool backend_parse(const char *name, const struct capture_ops **backend,
		   GError **error);

/*
 * Opens @config's back end. If it names none, that is the module, or perf events where
 * this user cannot have the module. Close @capture even after a failure.
 */
bool backend_open(struct capture *capture, const struct record_config *config,
		  GError **error);

/* Once the sources are added: one line, unless the back end is the module. */
void backend_announce(const struct capture *capture,
		      const struct record_config *config);

#endif
