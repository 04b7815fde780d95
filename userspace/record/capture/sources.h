/* SPDX-License-Identifier: GPL-2.0 */
/* From the events that the user asked for to the module's sources. */
#ifndef RECORD_CAPTURE_SOURCES_H
#define RECORD_CAPTURE_SOURCES_H

#include "record/capture/capture.h"

/*
 * Adds the sources to a session that is set up, and fills in @device's account of
 * them. The error's code is ERANGE for a rate outside the module's limits.
 */
bool sources_add(struct capture *capture, const struct record_config *config,
		 GError **error);

/* For a session that is set up: could it sample this? Each is a text or NULL. */
const char *sources_try_event(struct capture *capture,
			      const struct event *event);
const char *sources_try_nmi(struct capture *capture);
char *sources_try_stalls(struct capture *capture);

#endif
