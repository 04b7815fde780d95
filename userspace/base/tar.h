/* SPDX-License-Identifier: GPL-2.0 */
/* Writes files as a gzipped tar archive. */
#ifndef BASE_TAR_H
#define BASE_TAR_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct tar_member {
	char *name;
	char *path; /* of a regular file */
	uint64_t mtime; /* nanoseconds since 1970; 0 for the file's own */
};

/* Of struct tar_member, whose strings it frees. */
GArray *tar_members_create(void);

/* All go below the directory @top, private to whoever unpacks them. */
bool tar_write(FILE *out, const char *top, const GArray *members,
	       GError **error);

#endif
