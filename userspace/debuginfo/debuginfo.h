/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the DWARF of exactly the build that was recorded. */
#ifndef DEBUGINFO_DEBUGINFO_H
#define DEBUGINFO_DEBUGINFO_H

#include <elfutils/libdwfl.h>

#include "debuginfo/ksyms.h"
#include "debuginfo/search.h"

struct debuginfo {
	char *path; /* where it was found */
	char *dir; /* the real one, where the names in it start from */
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

/* The path of @name, which DWARF gives relative to @dir unless absolute. */
char *debuginfo_join(const char *dir, const char *name);

/*
 * dwp.c. A DWARF package, NAME.dwp: the .dwo files of a program, joined. libdw reads
 * packages only from 0.191 on, and then only one that lies beside the binary.
 */

struct dwp;

/*
 * NULL unless @path is a package that has the split unit of @skeleton. Units are
 * matched by their IDs, as .dwo files are.
 */
struct dwp *dwp_open(const char *path, Dwarf_Die *skeleton);
void dwp_close(struct dwp *dwp);

const char *dwp_path(const struct dwp *dwp);

/*
 * The unit that goes with @skeleton, which lasts until dwp_close(). libdw does not
 * know the two as a pair: ranges that are relative to the skeleton's low PC come
 * with a base of 0.
 */
bool dwp_find(struct dwp *dwp, Dwarf_Die *skeleton, Dwarf_Die *split);

#endif
