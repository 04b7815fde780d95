/* SPDX-License-Identifier: GPL-2.0 */
/* A source's kprobes, which are registered one by one and removed together. */
#ifndef SPROF_SOURCE_KPROBES_H
#define SPROF_SOURCE_KPROBES_H

#include <linux/kprobes.h>

#include "source/source.h"

struct sprof_kprobe {
	struct kprobe kprobe;
	struct sprof_trigger *trigger;
	unsigned long missed_before; /* the session's start */
};

enum sprof_kprobes_kind {
	SPROF_KPROBES_COVERING = -1,
	SPROF_KPROBES_NONE,
	SPROF_KPROBES_SAMPLING,
};

struct sprof_kprobes {
	enum sprof_kprobes_kind kind;
	struct sprof_kprobe *probes; /* one for each site, in use or not */
	unsigned int nr;
	struct kprobe **registered;
	unsigned int nr_registered;
};

/*
 * Returns 0 if kprobes fire. With debug/kprobes/enabled at 0, they register but
 * do not.
 */
int sprof_kprobes_check(void);

/* EBUSY: there is a set of the other kind. */
int sprof_kprobes_init(struct sprof_kprobes *set, struct sprof_trigger *trigger,
		       enum sprof_kprobes_kind kind, unsigned int nr,
		       kprobe_pre_handler_t handler);
/* Call this even if sprof_kprobes_init() failed. */
void sprof_kprobes_deinit(struct sprof_kprobes *set);

/* Fills in @where for its address. EINVAL: no probe may go there. */
int sprof_kprobes_validate(struct sprof_ksym *where);
/* For a validated address. Returns -EPERM if it is an ftrace site. */
int sprof_kprobes_reject_traced(unsigned long address);

/*
 * These arm probe @index at a validated address. The first returns -EPERM
 * unless that is an ftrace site.
 */
int sprof_kprobes_add_traced(struct sprof_kprobes *set, unsigned int index,
			     unsigned long address);
int sprof_kprobes_add_trap(struct sprof_kprobes *set, unsigned int index,
			   unsigned long address);

void sprof_kprobes_start(struct sprof_kprobes *set);
/* Waits for the last handler. */
void sprof_kprobes_remove(struct sprof_kprobes *set);

/* Hits since the start that came inside a kprobe's handler, and called none. */
static inline unsigned long
sprof_kprobe_misses(const struct sprof_kprobe *probe)
{
	return READ_ONCE(probe->kprobe.nmissed) - probe->missed_before;
}

#endif
