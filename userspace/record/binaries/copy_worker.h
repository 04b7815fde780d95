/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The helper that copies a binary into the cache, if an analysis would not find it. A
 * copy is named for its content, and the key in a profile is an alias of it. Root owns
 * it, and the only other reader is the user who ran the file, if that user could read it.
 */
#ifndef RECORD_BINARIES_COPY_WORKER_H
#define RECORD_BINARIES_COPY_WORKER_H

#include "record/binaries/digest_worker.h"

/* The worker's request. Its descriptors are the file's and the cache directory's. */
struct copy_request {
	struct sprof_object_record file;
	bool spooled; /* the descriptor is the module's copy */
	uint64_t cache_limit;
	char key[32];
	char path[]; /* where the file was */
};

/* Both workers wait for helper_release(), so that they are the last to close the file. */
extern const struct helper_type copy_worker;
/* This one only closes its descriptors. */
extern const struct helper_type close_worker;

#endif
