/* SPDX-License-Identifier: GPL-2.0 */
/* What the sources share that sit on an instruction or a tracepoint. */
#ifndef SPROF_SOURCE_PROBE_H
#define SPROF_SOURCE_PROBE_H

#include "source/source.h"

/* Takes the period as a number of hits. */
int sprof_probe_init(struct sprof_trigger *trigger,
		     const struct sprof_source *arg);

/* Any context at all, sprof's own code included. @flags are a sprof_hit's. */
void sprof_probe_hit(struct sprof_trigger *trigger, struct pt_regs *regs,
		     u32 flags);

/* For what the kernel does not tell by CPU: a tally that the reader will see. */
struct sprof_tally *sprof_probe_any_tally(struct sprof_trigger *trigger);

/*
 * A checked copy of the caller's sites, for kvfree(), or an ERR_PTR. They may have
 * no more than @allowed has: its flags, and a semaphore if it has one.
 */
struct sprof_site *sprof_read_sites(const struct sprof_source *arg,
				    unsigned int max,
				    struct sprof_site allowed);

#endif
