/* SPDX-License-Identifier: GPL-2.0 */
/* The module's running totals, stored as what has changed since last time. */
#ifndef RECORD_RESOLVE_TALLY_H
#define RECORD_RESOLVE_TALLY_H

#include "record/capture/capture.h"
#include "record/resolve/samples.h"
#include "record/resolve/steal.h"

struct tallies {
	struct sprof_stats stats;
	uint64_t date; /* of @stats, in nanoseconds since 1970 */
	struct prof_tally total; /* over all CPUs */
	uint64_t waits_slowed;
	uint64_t elapsed; /* nanoseconds of sampling */
	uint64_t origin; /* how many of them came before the file begins */
	bool paused; /* the file has ended, and the next has not begun */
	struct steal steal;
	GPtrArray *
		warnings; /* each is also a note in the files that it is about */

	/* The rest is tally.c's own. */
	GHashTable *noted; /* the warnings that this file has */
	GHashTable *counts; /* by warning: how often its cause has come up */
	uint64_t failures;
	uint64_t hindered;
	uint64_t rate_limit; /* the kernel's, at the start; 0 if it does not matter */
	const struct record_config *config;
	struct capture *capture;
	struct prof_writer *writer;
	struct sprof_tally *latest;
	struct sprof_tally *stored; /* by CPU, then source */
};

void tallies_init(struct tallies *tallies, struct capture *capture,
		  struct prof_writer *writer,
		  const struct record_config *config);
void tallies_deinit(struct tallies *tallies);

/* Asks the module, and adds tallies and new warnings to the writer. */
bool tallies_update(struct tallies *tallies, GError **error);

/* The writer has gone on to another file, which gets its own warnings. */
void tallies_next_file(struct tallies *tallies);

/* The time of the latest update, as the file counts it. */
static inline uint64_t tallies_file_time(const struct tallies *tallies)
{
	return tallies->elapsed - tallies->origin;
}

/*
 * Once, after the last sample is written: the hits that a probe has had since then
 * become one more sample, so that its total is exact.
 */
bool tallies_settle(struct tallies *tallies, struct samples *samples,
		    GError **error);

#endif
