/* SPDX-License-Identifier: GPL-2.0 */
/* The code of one recorded file, and names for what that code refers to. */
#ifndef ELF_PROGRAM_H
#define ELF_PROGRAM_H

#include "base/cursor.h"
#include "elf/search.h"

/* What a profile knows of a function. */
struct recorded_function {
	const char *name;
	uint64_t start; /* 0 in the kernel and its modules */
	uint32_t size;
	const char *file; /* these two as in struct prof_function, or NULL */
	const char *folded;
};

/* @name lasts until program_close(), and is as the file spells it. */
struct reference {
	uint64_t address; /* 0 if it is in another file */
	const char *name; /* of what covers the address, or NULL */
	int64_t offset; /* from the start of that */
};

struct program;

/* See search_build() for the search, @places and the error. */
struct program *program_open(const struct recorded_file *file,
			     const char *const *places, GError **error);
void program_close(struct program *program);

/* EM_X86_64 and so on. */
unsigned int program_machine(const struct program *program);

/* The bytes of @function, and their address in the file's terms. */
bool program_read(struct program *program,
		  const struct recorded_function *function, struct cursor *code,
		  uint64_t *address, GError **error);

/* A struct recorded_function for each, unless it is the kernel or a module. */
GArray *program_functions(const struct program *program);

/* Whether it needs the symbol @name from another file. */
bool program_imports(const struct program *program, const char *name);

struct reference program_name(struct program *program, uint64_t address);

/*
 * What a loader makes the bytes from @start to @end refer to: a slot in the
 * global offset table, or an instruction in a module. False if it leaves them.
 */
bool program_relocation(struct program *program, uint64_t start, uint64_t end,
			struct reference *reference);

#endif
