/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The profile's file, made by root in a directory that others may control. It has
 * a temporary name until the recording is sure to begin, so that a refused
 * start leaves everything as it was.
 */
#ifndef RECORD_OUTPUT_OUTPUT_H
#define RECORD_OUTPUT_OUTPUT_H

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* What becomes of a profile at NAME.old, when another is to take its place. */
struct output_policy {
	bool spares_snapshots; /* nobody chose the name, or asked to replace one */
	bool on_trial; /* the run may yet fail at once; see output_settle() */
};

struct output {
	int fd;
	char *path; /* absolute, for messages */
	struct output_policy policy; /* for the caller to set, once it is open */
	bool in_place; /* a device, a pipe or a descriptor */
	bool misplaced; /* it is not where the user asked; a remark says so */
	GPtrArray *remarks; /* texts for the user, or NULL */

	/* Only output.c changes the rest. */
	int directory;
	char *name;
	uid_t owner;
	gid_t group;
	char *temporary; /* NULL once committed, and for a device or pipe */
	char *aside; /* the name that the former NAME.old has, while on trial */
};

#define OUTPUT_CLOSED ((struct output){ .fd = -1, .directory = -1 })

/*
 * Follows only links of root and of @owner. "-" is standard output. Close it even after a
 * failure.
 */
bool output_open(struct output *output, const char *path, uid_t owner,
		 gid_t group, GError **error);

/* Likewise, but only finds the directory, for files whose names begin with @path. */
bool output_locate(struct output *output, const char *path, uid_t owner,
		   gid_t group, GError **error);

/* Of a file that could be opened, keeps only the place. A stream stays open. */
void output_postpone(struct output *output);

/* A new file, for the directory and the name that @place has. */
bool output_open_at(struct output *output, const struct output *place,
		    GError **error);

/*
 * Gives the file its name with the date @time (nanoseconds since 1970) after it.
 * Nothing is replaced, and nothing hurries it to the disk.
 */
bool output_commit_dated(struct output *output, uint64_t time, GError **error);

/*
 * Gives the file its name; an older one becomes NAME.old. What was at NAME.old is removed
 * only if it is a profile that the policy does not spare; otherwise it gets a dated name.
 */
bool output_commit(struct output *output, GError **error);

/* Ends the trial. After a run that @failed at once, the former NAME.old stays. */
void output_settle(struct output *output, bool failed);

/* Closes @output, and moves @next into its place. The remarks of both stay. */
void output_replace(struct output *output, struct output *next);

void output_remark(struct output *output, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

/* Whether a profile for @path would be mixed with what is written to @fd. */
bool output_shares(const char *path, int fd);

bool output_sync(struct output *output, GError **error);
/* Flushes the names in @directory to the disk, if its file system has a way to. */
void sync_directory(int directory);

/* Restates @cause, from the writer, with a remedy. Returns false. */
bool output_explain(const struct output *output, const GError *cause,
		    GError **error);

void output_close(struct output *output);

/* backup.c. What stands at FILE.old, and so whether it may be replaced. */

/* A recording's reason for ending, by which its file is known later. */
#define BACKUP_FAILED_AT_ONCE "the command failed at once"

enum backup {
	BACKUP_WORTHLESS, /* absent, empty, or of a command that failed at once */
	BACKUP_PROFILE,
	BACKUP_SNAPSHOT,
	BACKUP_FOREIGN, /* no profile */
};

/* Looks past the header only in files of root and of @owner. */
enum backup backup_classify(int directory, const char *name, uid_t owner);

/* rescue.c. Finds a place for a recording that would otherwise end with this process. */

/* Writes the whole profile to @output, and flushes it. It may be called again. */
typedef bool rescue_fill_fn(struct output *output, void *context,
			    GError **error);

/*
 * Makes and commits the file of @output. If it has to go to another directory, that is a
 * success, and @output is then misplaced and has a remark.
 */
bool rescue_save(struct output *output, rescue_fill_fn *fill, void *context,
		 GError **error);

/*
 * For a file that is committed and complete, which others have had time to change. If it
 * was moved, corrects the path. If it was removed, saves it again.
 */
bool rescue_check(struct output *output, GError **error);

#endif
