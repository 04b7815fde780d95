/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One recording, from setting the module up to the finished file, in a single
 * thread that never touches a profiled file.
 */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include <jansson.h>

#include "record/events/config.h"
#include "record/output/output.h"

/* The reasons for ending that surprise nobody. */
#define RECORDER_STOPPED "it was stopped"
#define RECORDER_COMMAND_ENDED "the command ended"
#define RECORDER_COMMAND_FAILED BACKUP_FAILED_AT_ONCE

/* The state in the result that a background recorder leaves if it does not end in order. */
#define RECORDER_KILLED "killed"

struct recorder;

/*
 * Does all that can be refused and, unless there is a delay, starts sampling.
 * The error's code is ERANGE for a value outside the module's limits. @config
 * must outlive the recorder. SIGPIPE and SIGXFSZ must be ignored, SIGCHLD not.
 */
struct recorder *recorder_create(const struct record_config *config,
				 GError **error);

/* Puts the file in place. Until then, destroying the recorder leaves no trace. */
bool recorder_commit(struct recorder *recorder, GError **error);

/* Records until @fd is readable (true) or the file is complete (false). */
bool recorder_run(struct recorder *recorder, int fd);

/* Ends sampling; recorder_run() then completes the file. @reason is static. */
void recorder_stop(struct recorder *recorder, const char *reason);
/* @status is as a shell gives it. */
void recorder_command_ended(struct recorder *recorder, int status);

/*
 * What "status" and "stop" answer: name, pid, file, state ("waiting", "recording",
 * "finishing" or "ended"), bytes, duration (ns), frequency, backend, events, kept, lost,
 * warnings, and the output's remarks and misplaced. With waits it has waits and
 * waits_lost; with --cover, coverage; once it stops, reason; and after a failure, error.
 * Sinks add more.
 */
json_t *recorder_status(const struct recorder *recorder);

void recorder_destroy(struct recorder *recorder);

#endif
