/* SPDX-License-Identifier: GPL-2.0 */
/* Whether a program that is about to be executed could load this library. */
#ifndef LIBCPROF_PROGRAM_H
#define LIBCPROF_PROGRAM_H

#include <stdbool.h>

enum program_kind {
	PROGRAM_UNKNOWN,
	PROGRAM_ALIKE, /* it has this process's dynamic loader, and so its libc */
	PROGRAM_LOADER, /* it is that loader */
	PROGRAM_FOREIGN, /* for another machine, word size or C library */
	PROGRAM_STATIC,
	PROGRAM_PRIVILEGED, /* the loader will ignore LD_PRELOAD */
};

/* Notes which loader this process has, before it can change its root. */
void cprof_program_init(void);

/* Of a script, its interpreter's. With @search, as execvp() finds it. */
enum program_kind cprof_program_kind(const char *path, bool search);

#endif
