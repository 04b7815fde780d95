/* SPDX-License-Identifier: GPL-2.0 */
/* What stands at FILE.old, and so whether it may be replaced. */
#ifndef RECORD_BACKUP_H
#define RECORD_BACKUP_H

#include <sys/types.h>

/* A recording's reason for ending, by which its file is known later. */
#define BACKUP_FAILED_AT_ONCE "the command failed at once"

enum backup {
	BACKUP_WORTHLESS, /* absent, empty, or of a command that failed at once */
	BACKUP_PROFILE,
	BACKUP_SNAPSHOT,
	BACKUP_FOREIGN, /* no profile */
};

/* Looks past the header only in files of root and of @owner. */
enum backup backup_classify(int folder, const char *name, uid_t owner);

#endif
