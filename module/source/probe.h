/* SPDX-License-Identifier: GPL-2.0 */
/* Code shared by the kprobe, uprobe and tracepoint sources. */
#ifndef SPROF_SOURCE_PROBE_H
#define SPROF_SOURCE_PROBE_H

#include "sample.h"
#include "source/source.h"

/* Takes the period as a number of hits. */
int sprof_probe_init(struct sprof_trigger *trigger,
		     const struct sprof_source *arg);

/* Any context at all, sprof's own code included. Sets @hit's time and weight. */
void sprof_probe_hit(struct sprof_trigger *trigger, struct sprof_hit *hit);

/*
 * A checked copy of the caller's sites, for kvfree(), or an ERR_PTR. They may have
 * no more than @allowed has: its flags, and a semaphore if it has one.
 */
struct sprof_site *sprof_read_sites(const struct sprof_source *arg,
				    unsigned int max,
				    struct sprof_site allowed);

#endif
