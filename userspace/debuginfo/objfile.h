/* SPDX-License-Identifier: GPL-2.0 */
/* The code of one recorded file, and names for what that code refers to. */
#ifndef DEBUGINFO_OBJFILE_H
#define DEBUGINFO_OBJFILE_H

#include "base/cursor.h"
#include "debuginfo/search.h"

/* What a profile knows of a function. */
struct recorded_function {
	const char *name;
	uint64_t start; /* 0 in the kernel and its modules */
	uint32_t size;
	const char *file; /* these two as in struct prof_function, or NULL */
	const char *folded;
};

/* @name lasts until objfile_close(), and is as the file spells it. */
struct reference {
	uint64_t address; /* 0 if it is in another file */
	const char *name; /* of what covers the address, or NULL */
	int64_t offset; /* from the start of that */
};

struct objfile;

/* See search_build() for the search, @places and the error. */
struct objfile *objfile_open(const struct recorded_file *file,
			     const char *const *places, GError **error);
void objfile_close(struct objfile *objfile);

/* EM_X86_64 and so on. */
unsigned int objfile_machine(const struct objfile *objfile);

/* The bytes of @function, and their address in the file's terms. */
bool objfile_read(struct objfile *objfile,
		  const struct recorded_function *function, struct cursor *code,
		  uint64_t *address, GError **error);

/* A struct recorded_function for each, unless it is the kernel or a module. */
GArray *objfile_functions(const struct objfile *objfile);

/* Whether it needs the symbol @name from another file. */
bool objfile_imports(const struct objfile *objfile, const char *name);

struct reference objfile_name(struct objfile *objfile, uint64_t address);

/*
 * What a loader makes the bytes from @start to @end refer to: a slot in the
 * global offset table, or an instruction in a module. False if it leaves them.
 */
bool objfile_relocation(struct objfile *objfile, uint64_t start, uint64_t end,
			struct reference *reference);

/* hooks.c. Finds the code that -finstrument-functions adds to a function. */

#define HOOKS_ENTER "__cyg_profile_func_enter"

struct hooks_use {
	unsigned int entries; /* calls of HOOKS_ENTER, inlined functions' too */
	bool names_subject; /* it takes that address, as a call's argument must */
};

/* Whether functions of @objfile can be examined at all. */
bool hooks_can_read(const struct objfile *objfile);

/*
 * Examines @function for hooks that report the function at @subject. @hook is
 * where HOOKS_ENTER is, if the file defines it and has no symbols; else 0.
 */
struct hooks_use hooks_examine(struct objfile *objfile,
			       const struct recorded_function *function,
			       uint64_t subject, uint64_t hook);

#endif
