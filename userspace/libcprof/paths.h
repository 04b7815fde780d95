/* SPDX-License-Identifier: GPL-2.0 */
/* Grows the trees. Callers hold the process's lock. */
#ifndef LIBCPROF_PATHS_H
#define LIBCPROF_PATHS_H

#include "libcprof/lane.h"

/* Gives @lane its records, and its first frame a place. */
bool cprof_paths_plant(struct process *process, struct lane *lane);

/* Where @frame belongs when it is called from @context. */
struct place cprof_paths_find(struct process *process, const struct lane *lane,
			      uint32_t context, const struct frame *frame);

#endif
