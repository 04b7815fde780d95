/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The layouts of a session's interpreters. Equal ones are shared, and none is freed before
 * the session is, so a walk may remember one after its object has been forgotten.
 */
#ifndef SPROF_INTERP_LAYOUT_H
#define SPROF_INTERP_LAYOUT_H

#include "object/object.h"

struct sprof_layouts {
	struct list_head all; /* under the session's lock */
	unsigned int nr;
	u64 secret; /* keeps a process from forging the keys of another's code */
	atomic64_t last_code;
};

void sprof_layouts_init(struct sprof_layouts *layouts);
/* Nothing takes samples any more. */
void sprof_layouts_deinit(struct sprof_layouts *layouts);

/* SPROF_IOC_INTERPRETER, under the session's lock. */
int sprof_layouts_add(struct sprof_layouts *layouts,
		      struct sprof_objects *objects,
		      const struct sprof_interpreter *arg);

#endif
