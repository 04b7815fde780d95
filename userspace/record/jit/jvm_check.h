/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whether a process can safely be sent the SIGQUIT that makes HotSpot listen for requests.
 * That signal kills any other program, and a JVM that does not handle it yet. A JVM that
 * refuses to be attached prints a thread dump. So any doubt is a refusal.
 */
#ifndef RECORD_JIT_JVM_CHECK_H
#define RECORD_JIT_JVM_CHECK_H

#include <stdio.h>

#include "base/error.h"

/* What /proc/PID/maps shows. */
struct jvm_mappings {
	bool hotspot;
	bool launcher; /* "java" started it, so no host program has taken the signal */
	char counters[128]; /* its hsperfdata file, relative to /tmp; or "" */
};

void jvm_read_mappings(FILE *maps, struct jvm_mappings *mappings);

/* @status is the text of /proc/PID/status, and the working directory is its /tmp. */
bool jvm_may_signal(const struct jvm_mappings *mappings, const char *status,
		    GError **error);

#endif
