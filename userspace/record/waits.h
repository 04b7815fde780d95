/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a wait into the file's samples: one blocked and one runnable, at most. */
#ifndef RECORD_WAITS_H
#define RECORD_WAITS_H

#include "record/dictionary.h"

struct waits {
	struct prof_writer *writer;
	struct dictionary *dictionary;
	struct kernel *kernel;
	GHashTable *clues; /* by kernel address */
};

void waits_init(struct waits *waits, struct prof_writer *writer,
		struct dictionary *dictionary, struct kernel *kernel);
void waits_deinit(struct waits *waits);

/* @row has what @wait shares with any sample. */
void waits_write(struct waits *waits, const struct sprof_wait *wait,
		 const struct prof_sample *row);

/* Kernel addresses may mean something else from now on. */
void waits_forget_kernel(struct waits *waits);

#endif
