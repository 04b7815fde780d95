// SPDX-License-Identifier: GPL-2.0
/* The file that -o names. Nobody may read it who cannot read all the profiles. */
#include "cmd/sprofalyze/sprofalyze.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text.h"
#include "load/load.h"

/* With an ACL, a mode's group bits are a mask, and do not say who may read. */
#define ACL_NAME "system.posix_acl_access"

#define NO_OWNER ((uid_t)-1)
#define NO_GROUP ((gid_t)-1)

/* Who can read all of the inputs. */
struct readers {
	bool everyone;
	uid_t owner;
	gid_t group;
};

/* False for a pipe, whose mode says nothing of the profile that went through it. */
static bool stat_input(const char *path, struct stat *status, bool *has_acl)
{
	bool is_stdin = model_is_stdin(path);

	*has_acl = (is_stdin ? fgetxattr(STDIN_FILENO, ACL_NAME, NULL, 0) :
			       getxattr(path, ACL_NAME, NULL, 0)) > 0;
	return !(is_stdin ? fstat(STDIN_FILENO, status) : stat(path, status)) &&
	       S_ISREG(status->st_mode);
}

static struct readers readers_of(const char *path)
{
	struct stat status;
	bool has_acl, shared;

	if (!stat_input(path, &status, &has_acl))
		return (struct readers){ false, NO_OWNER, NO_GROUP };
	shared = !has_acl && status.st_mode & S_IRGRP;
	return (struct readers){ shared && status.st_mode & S_IROTH,
				 status.st_uid,
				 shared ? status.st_gid : NO_GROUP };
}

static struct readers readers_of_all(char *const *inputs)
{
	struct readers all = { .everyone = true };

	for (; *inputs; inputs++) {
		struct readers one = readers_of(*inputs);

		if (one.everyone)
			continue;
		if (all.everyone)
			all = one;
		if (all.owner != one.owner)
			all.owner = NO_OWNER;
		if (all.group != one.group)
			all.group = NO_GROUP;
	}
	return all;
}

static bool is_input(const char *path, char *const *inputs)
{
	struct stat output, input;
	bool has_acl;

	if (stat(path, &output))
		return false;
	for (; *inputs; inputs++)
		if (stat_input(*inputs, &input, &has_acl) &&
		    input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return true;
	return false;
}

static mode_t usual_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return DEFFILEMODE & ~mask;
}

/* A file that was @created is 0600 so far, and is opened up as far as is safe. */
static bool limit_access(int fd, struct stat status, struct readers readers,
			 bool created, const char *name, GError **error)
{
	mode_t allowed = S_IRWXU;

	if (!created && status.st_uid != geteuid() &&
	    status.st_uid != readers.owner)
		return fail(
			error,
			"%s belongs to another user, who may not read the profile; remove it, or give -o another name",
			name);
	if (status.st_gid == readers.group &&
	    fgetxattr(fd, ACL_NAME, NULL, 0) <= 0)
		allowed |= S_IRWXG;

	/* Some file systems ignore a change of mode, so only the result counts. */
	fchmod(fd, (created ? usual_mode() : status.st_mode) & allowed);
	return (!fstat(fd, &status) &&
		!(status.st_mode & ACCESSPERMS & ~allowed)) ||
	       fail(error,
		    "%s cannot be made as private as the profile; give -o another name, or redirect standard output to it",
		    name);
}

static bool prepare_file(int fd, struct readers readers, bool created,
			 const char *name, GError **error)
{
	struct stat status;

	if (fstat(fd, &status))
		return fail_errno(error, "cannot create %s", name);
	if (!S_ISREG(status.st_mode))
		return true;
	if (!readers.everyone &&
	    !limit_access(fd, status, readers, created, name, error))
		return false;
	return !ftruncate(fd, 0) || fail_errno(error, "cannot empty %s", name);
}

FILE *output_file_open(const char *path, char *const *inputs, bool private,
		       GError **error)
{
	g_autofree char *name = text_printable(path);
	struct readers readers = readers_of_all(inputs);
	int flags = O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC;
	FILE *out = NULL;
	bool created;
	mode_t mode;
	int fd;

	if (is_input(path, inputs)) {
		fail(error,
		     "%s is the profile being read; give -o another name",
		     name);
		return NULL;
	}
	if (private)
		readers = (struct readers){ false, NO_OWNER, NO_GROUP };
	mode = readers.everyone ? DEFFILEMODE : S_IRUSR | S_IWUSR;
	fd = open(path, flags | O_EXCL, mode);
	created = fd >= 0;
	if (!created && errno == EEXIST)
		fd = open(path, flags, mode);
	if (fd < 0) {
		fail_errno(error, "cannot create %s", name);
		return NULL;
	}
	if (prepare_file(fd, readers, created, name, error)) {
		out = fdopen(fd, "w");
		if (out)
			return out;
		fail_errno(error, "cannot create %s", name);
	}
	if (created)
		unlink(path);
	close(fd);
	return NULL;
}
