/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The helper that does, for the files of a recording, all that can block. It flushes them
 * to the disk, since the kernel keeps new data in memory for half a minute and a power
 * cut would leave an empty file. For a series it also runs --on-rotate, and removes the
 * files beyond --max-files.
 *
 * A packet with a path and a descriptor tells it of a new file. One with no descriptor
 * says that the oldest unfinished file is complete. Each packet from it is a problem.
 */
#ifndef RECORD_OUTPUT_ROTATE_WORKER_H
#define RECORD_OUTPUT_ROTATE_WORKER_H

#include "record/output/hook.h"
#include "helper/helper.h"

/* Its request, which comes with the directory's descriptor. */
struct rotate_request {
	uint32_t max_files; /* 0: no limit */
	struct hook_program on_rotate;
};

/* The first outlives the recorder until the program has had every file. */
extern const struct helper_type rotate_worker;
extern const struct helper_type sync_worker;

#endif
