/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the DWARF of exactly the build that was recorded. */
#ifndef ELF_DEBUGINFO_H
#define ELF_DEBUGINFO_H

#include <elfutils/libdw.h>
#include <stdint.h>

#include "base/error.h"

/* What a profile knows of a file. */
struct recorded_file {
	const char *path;
	const uint8_t *build_id;
	size_t build_id_size; /* if 0, the size and time identify it */
	uint64_t size;
	int64_t mtime_sec;
	uint32_t mtime_nsec;
};

struct debuginfo {
	char *path; /* where it was found */
	char *folder; /* the real one, where the names in it start from */
	Elf *elf;
	Dwarf *dwarf;
	struct debuginfo *shared; /* what dwz moved out of it, or NULL */
};

/*
 * Looks at the recorded path, in @places, under /usr/lib/debug, and last asks
 * the servers in $DEBUGINFOD_URLS. @places is NULL, or a NULL-terminated list.
 * Each is a binary, a debug file, or a folder that holds one: by its name, under
 * its whole path, or in .build-id. The error says why the nearest miss failed.
 */
struct debuginfo *debuginfo_open(const struct recorded_file *file,
				 const char *const *places, GError **error);
void debuginfo_close(struct debuginfo *info);

/* The path of @name, which DWARF gives relative to @folder unless absolute. */
char *debuginfo_join(const char *folder, const char *name);

#endif
