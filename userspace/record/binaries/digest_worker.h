/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The helper that digests one sampled file, without privileges. Any user may control the
 * file and the file system under it, so only that process can be blocked or crashed.
 */
#ifndef RECORD_BINARIES_DIGEST_WORKER_H
#define RECORD_BINARIES_DIGEST_WORKER_H

#include <linux/sprof.h>

#include "helper/helper.h"

struct digest_request {
	struct sprof_object_record file;
	uint64_t early; /* see digest_build_early() */
};

/* Its request is that, and the file. The result is a digest. */
extern const struct helper_type digest_worker;

/* For any helper that meets a sampled file. Where root is refused, it poses as the user. */
int sampled_file_open(int path_fd, const struct sprof_object_record *file,
		      GError **error);
bool sampled_file_unchanged(int fd, const struct sprof_object_record *file,
			    GError **error);

#endif
