/* SPDX-License-Identifier: GPL-2.0 */
/* The processes of "profile record --calls" that outlive its command. */
#ifndef CALLS_SURVIVORS_H
#define CALLS_SURVIVORS_H

#include "calls/collect.h"

/* Warns of each. Call before the snapshots are taken, lest one end in between. */
void survivors_warn(const struct folder *folder, int roster,
		    struct collection *collection);

#endif
