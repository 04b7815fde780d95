/* SPDX-License-Identifier: GPL-2.0 */
/* Where a file's functions begin, under every name that they have. */
#ifndef DEBUGINFO_ENTRIES_H
#define DEBUGINFO_ENTRIES_H

#include "elf/image.h"

enum entry_kind {
	ENTRY_FUNCTION,
	ENTRY_INDIRECT, /* an IFUNC: the code there only chooses the function */
	ENTRY_IMPORTED, /* it is in another file */
};

struct entry {
	const char *name; /* not demangled, and without a version */
	uint64_t offset; /* in the file */
	enum entry_kind kind;
};

struct entries {
	const struct image *image;
	GArray *list; /* struct entry; some may come twice */
	GStringChunk *names;
	bool has_symtab; /* more than the exported names */
};

void entries_init(struct entries *entries, const struct image *image);
void entries_deinit(struct entries *entries);

/*
 * Adds those of the debug file, if one is installed. @fd and @path are the
 * image's.
 */
bool entries_add_debug(struct entries *entries, int fd, const char *path);

#endif
