/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the very binaries that a perf.data's processes ran, and digests them. */
#ifndef RECORD_IMPORT_BINARIES_H
#define RECORD_IMPORT_BINARIES_H

#include <sys/stat.h>

#include "record/import/origin.h"

struct binaries {
	const struct survey *survey;
	const struct origin *origin;
	const char *const *places;
	bool same_kernel; /* so this process has the recorded vDSO */

	/* For the warnings. The lists have names of files. */
	GPtrArray *unchecked; /* taken on the user's word */
	GPtrArray *missing;
	char *why_missing; /* the first of those */
};

void binaries_init(struct binaries *binaries, const struct survey *survey,
		   const struct origin *origin, const char *const *places);
void binaries_deinit(struct binaries *binaries);

/* Sets the size and the time in @object, whose kind it goes by. */
GBytes *binaries_digest(struct binaries *binaries, const struct perf_file *file,
			struct sprof_object_record *object, GError **error);

/* Opens @path for reading, if it is a regular file; or returns -1. */
int binaries_open(const char *path, struct stat *status, GError **error);

/* Where perf keeps copies of binaries, by build ID. The caller frees it. */
char *binaries_perf_cache(void);

/* The path of @name in perf's cache for the build @id. The caller frees it. */
char *binaries_cached(const struct build_id *id, const char *name);

#endif
