/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which native frame a run of interpreted frames belongs to: the one whose part of the
 * stack holds the run's marker. That needs no symbols, so it survives stripping and split
 * functions. The module places the runs that its walk gets to, and the recorder the rest.
 */
#ifndef SPROF_RUNS_H
#define SPROF_RUNS_H

#include <linux/sprof.h>

/* The stack pointers of the frames from @next to just before @end are known. */
struct sprof_run_placer {
	const __u64 *sps;
	unsigned int next;
	unsigned int end;
};

/* Returns the entry that ends the run. Runs come leaf first, so one pass serves all. */
static inline __u64 sprof_place_run(struct sprof_run_placer *placer,
				    __u64 marker)
{
	unsigned int i = placer->next;

	if (i >= placer->end)
		return SPROF_FRAME_VALUE(marker);
	while (i + 1 < placer->end &&
	       (marker >= placer->sps[i + 1] || marker < placer->sps[i]))
		i++;
	placer->next = i;
	return i + 1 < placer->end ? SPROF_RUN_PLACED | i :
				     SPROF_FRAME_VALUE(marker);
}

#endif
