/* SPDX-License-Identifier: GPL-2.0 */
/* What to record. */
#ifndef RECORD_EVENTS_CONFIG_H
#define RECORD_EVENTS_CONFIG_H

#include <errno.h>
#include <sys/types.h>

#include "record/events/event.h"

#define RECORD_DEFAULT_MEMORY (64 * MIB)
#define RECORD_DEFAULT_DEPTH 1024
#define RECORD_DEFAULT_KEPT_BYTES (256 * MIB)

/* Fails because of what was asked for, rather than of the machine. */
#define out_of_range(error, ...) \
	(g_set_error(error, SPROF_ERROR, ERANGE, __VA_ARGS__), false)

struct record_config {
	const struct capture_ops *backend; /* NULL: the best that there is */
	const char *name;
	const char *output;
	bool chose_output;
	uid_t owner;
	gid_t group;
	bool leave_result; /* it runs in the background, and saves its result */

	GArray *events; /* struct event; empty for the timer */
	GArray *stall_events; /* NULL without --stalls; else the one it names */
	bool nmi;
	uint32_t frequency;
	bool chose_frequency;
	uint64_t period; /* of counters, or 0 */
	uint64_t memory; /* over all CPUs; 0: the default */
	uint32_t depth;
	bool wall; /* waits too */
	bool args; /* whole command lines */
	bool jit; /* runtimes are made to list their code */
	pid_t jit_cleaner; /* see record/jit/cleaner.h; or 0 */
	GPtrArray *cover; /* patterns; NULL without --cover */
	const char *cpu_list; /* as typed, or NULL for all */
	uint8_t cpus[UNITS_MAX_CPUS / 8];
	GArray *pids; /* of uint32_t; empty for the whole system */
	const char *cgroup; /* as typed, or NULL for all */
	uint64_t cgroup_id;
	char **command; /* if set, @pids is the process about to execute it */

	uint64_t delay; /* nanoseconds; for all three, 0 is none */
	uint64_t duration;
	uint64_t max_size;

	uint64_t keep; /* nanoseconds; at most one of these two is not 0 */
	uint64_t rotate;
	uint32_t max_files; /* 0: no limit */
	char *on_rotate; /* an absolute path, or NULL */

	char **argv; /* the recorder's own */
	/* Says what is about to take long, or should be known at the start. */
	void (*tell)(const char *format, ...) G_GNUC_PRINTF(1, 2);
};

/* @path is a cgroup's directory, or as /proc/PID/cgroup spells it. */
bool cgroup_find(const char *path, uint64_t *id, GError **error);

/* With --cover, samples are taken only if another option asks for them. */
static inline bool config_takes_samples(const struct record_config *config)
{
	return !config->cover || config->events->len ||
	       config->chose_frequency || config->nmi || config->stall_events ||
	       config->wall;
}

#endif
