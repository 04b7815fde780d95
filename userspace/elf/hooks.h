/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the code that -finstrument-functions adds to a function. */
#ifndef ELF_HOOKS_H
#define ELF_HOOKS_H

#include "elf/program.h"

#define HOOKS_ENTER "__cyg_profile_func_enter"

struct hooks_use {
	unsigned int entries; /* calls of HOOKS_ENTER, inlined functions' too */
	bool names_subject; /* it takes that address, as a call's argument must */
};

/* Whether functions of @program can be examined at all. */
bool hooks_can_read(const struct program *program);

/*
 * Examines @function for hooks that report the function at @subject. @hook is
 * where HOOKS_ENTER is, if the file defines it and has no symbols; else 0.
 */
struct hooks_use hooks_examine(struct program *program,
			       const struct recorded_function *function,
			       uint64_t subject, uint64_t hook);

#endif
