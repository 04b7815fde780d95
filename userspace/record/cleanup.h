/* SPDX-License-Identifier: GPL-2.0 */
/* Files that are of no use without this process, and go if a signal ends it. */
#ifndef RECORD_CLEANUP_H
#define RECORD_CLEANUP_H

enum cleanup_slot {
	CLEANUP_SOCKET,
	CLEANUP_TEMPORARY,
	NR_CLEANUPS
};

/* Handles the signals with which a user ends a program, unless they are ignored. */
void cleanup_init(void);

/* @name is in @directory, and must last until it is replaced. NULL is for no file. */
void cleanup_set(enum cleanup_slot slot, int directory, const char *name);

#endif
