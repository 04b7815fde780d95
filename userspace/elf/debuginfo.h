/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the DWARF of exactly the build that was recorded. */
#ifndef ELF_DEBUGINFO_H
#define ELF_DEBUGINFO_H

#include <elfutils/libdwfl.h>

#include "elf/ksyms.h"
#include "elf/search.h"

struct debuginfo {
	char *path; /* where it was found */
	char *folder; /* the real one, where the names in it start from */
	uint64_t mtime; /* nanoseconds since 1970 */
	Elf *elf;
	Dwarf *dwarf;
	Dwfl *relocator; /* owns the DWARF of a module */
	struct ksyms *symbols; /* of the kernel or a module */
	struct debuginfo *shared; /* what dwz moved out of it, or NULL */
	char *shared_name; /* that one's, by search_build_id_name() */
};

/* See search_build() for the search, @places and the error. */
struct debuginfo *debuginfo_open(const struct recorded_file *file,
				 const char *const *places, GError **error);
void debuginfo_close(struct debuginfo *info);

/* The path of @name, which DWARF gives relative to @folder unless absolute. */
char *debuginfo_join(const char *folder, const char *name);

#endif
