// SPDX-License-Identifier: GPL-2.0
#include "record/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/units.h"
#include "record/syncer.h"

#define MAX_LINKS 40

static bool unwritable(const struct output *output, GError **error)
{
	return fail(error, "cannot write %s: %s; choose another file with -o",
		    output->path, g_strerror(errno));
}

static bool trusted(const struct stat *status, uid_t owner)
{
	return !status->st_uid || status->st_uid == owner;
}

static bool enter(struct output *output, const char *name, int flags)
{
	int next = openat(output->folder, name,
			  O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (next < 0)
		return false;
	if (output->folder >= 0)
		close(output->folder);
	output->folder = next;
	return true;
}

/* Links there are the kernel's own, and only it can follow them. */
static bool in_proc(const struct output *output)
{
	struct statfs system;

	return !fstatfs(output->folder, &system) &&
	       system.f_type == PROC_SUPER_MAGIC;
}

/*
 * If the current name is a link, puts its target in front of @rest. Owner and
 * target come from one descriptor, so they cannot be swapped in between.
 */
static bool expand_link(struct output *output, uid_t owner, GString *rest,
			bool *expanded, GError **error)
{
	int fd = openat(output->folder, output->name,
			O_PATH | O_NOFOLLOW | O_CLOEXEC);
	char target[PATH_MAX];
	struct stat status;
	ssize_t length = -1;

	if (fd >= 0) {
		if (!fstat(fd, &status) && S_ISLNK(status.st_mode) &&
		    !in_proc(output))
			length = readlinkat(fd, "", target, sizeof(target));
		close(fd);
	}
	*expanded = length > 0;
	if (!*expanded)
		return true;
	if (!trusted(&status, owner))
		return fail(
			error,
			"will not write %s through '%s', a link that belongs to user %u; remove it, or choose another file with -o",
			output->path, output->name, status.st_uid);
	g_string_prepend_len(rest, target, length);
	return target[0] != '/' || enter(output, "/", 0) ||
	       unwritable(output, error);
}

/* Sets the folder and the name in it, one component of @path at a time. */
static bool resolve(struct output *output, const char *path, uid_t owner,
		    GError **error)
{
	g_autoptr(GString) rest = g_string_new(path);
	unsigned int links = 0;

	if (!enter(output, *path == '/' ? "/" : ".", 0))
		return unwritable(output, error);
	while (links <= MAX_LINKS) {
		size_t slashes = strspn(rest->str, "/");
		size_t length = strcspn(rest->str + slashes, "/");
		bool expanded;

		g_free(output->name);
		output->name = length ? g_strndup(rest->str + slashes, length) :
					g_strdup(".");
		g_string_erase(rest, 0, slashes + length);
		if (!expand_link(output, owner, rest, &expanded, error))
			return false;
		if (expanded)
			links++;
		else if (!rest->len)
			return true;
		else if (!enter(output, output->name,
				in_proc(output) ? 0 : O_NOFOLLOW))
			return unwritable(output, error);
	}
	errno = ELOOP;
	return unwritable(output, error);
}

/* A device, a pipe or one of the caller's descriptors is written in place. */
static bool open_stream(struct output *output, const struct stat *seen,
			uid_t owner, GError **error)
{
	bool descriptor = S_ISLNK(seen->st_mode) && in_proc(output);
	struct stat opened;

	if (!descriptor && !S_ISCHR(seen->st_mode) && !S_ISFIFO(seen->st_mode))
		return fail(error, "%s is %s; name a file with -o",
			    output->path,
			    S_ISDIR(seen->st_mode) ? "a folder" : "not a file");
	if (!trusted(seen, owner))
		return fail(
			error,
			"will not write to %s, which belongs to user %u; choose another file with -o",
			output->path, seen->st_uid);
	output->fd = openat(output->folder, output->name,
			    O_WRONLY | O_NOCTTY | O_CLOEXEC |
				    (descriptor ? O_APPEND : O_NOFOLLOW));
	if (output->fd < 0 || fstat(output->fd, &opened))
		return unwritable(output, error);
	if (!descriptor &&
	    (opened.st_dev != seen->st_dev || opened.st_ino != seen->st_ino ||
	     !trusted(&opened, owner)))
		return fail(
			error,
			"%s was replaced while it was opened; choose another file with -o",
			output->path);
	return !isatty(output->fd) ||
	       fail(error, "%s is a terminal; name a file with -o",
		    output->path);
}

/* Every recorder holds a lock on its file. */
static bool check_unused(const struct output *output, GError **error)
{
	int fd = openat(output->folder, output->name,
			O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY |
				O_CLOEXEC);
	bool busy = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) &&
		    errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return !busy ||
	       fail(error,
		    "another recording is writing %s; choose another file with -o",
		    output->path);
}

static bool check_replaceable(const struct output *output, GError **error)
{
	g_autofree char *old = g_strconcat(output->name, ".old", NULL);
	struct stat status;

	if (fstatat(output->folder, old, &status, AT_SYMLINK_NOFOLLOW)) {
		if (errno != ENOENT)
			return unwritable(output, error);
	} else if (S_ISDIR(status.st_mode)) {
		return fail(
			error,
			"%s.old is a folder, so the older profile cannot be kept; choose another file with -o",
			output->path);
	}
	return check_unused(output, error);
}

static bool create_temporary(struct output *output, GError **error)
{
	g_autofree char *name = g_strdup_printf(".profile-%08x%08x",
						g_random_int(), g_random_int());

	output->fd = openat(output->folder, name,
			    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (output->fd < 0)
		return unwritable(output, error);
	output->temporary = g_steal_pointer(&name);
	flock(output->fd, LOCK_EX | LOCK_NB);

	/* Some file systems have no modes or owners to set. */
	if ((fchmod(output->fd, 0600) ||
	     (output->owner &&
	      fchown(output->fd, output->owner, output->group))) &&
	    errno != EPERM && errno != EOPNOTSUPP)
		return unwritable(output, error);
	return true;
}

static void init(struct output *output, const char *path, uid_t owner,
		 gid_t group)
{
	g_autofree char *here = *path == '/' ? NULL : g_get_current_dir();

	*output = (struct output){
		.fd = -1,
		.folder = AT_FDCWD,
		.path = here ? g_build_filename(here, path, NULL) :
			       g_strdup(path),
		.owner = owner,
		.group = group,
	};
}

bool output_open(struct output *output, const char *path, uid_t owner,
		 gid_t group, GError **error)
{
	struct stat status;

	init(output, path, owner, group);
	if (!resolve(output, path, owner, error))
		return false;
	if (fstatat(output->folder, output->name, &status,
		    AT_SYMLINK_NOFOLLOW)) {
		if (errno != ENOENT)
			return unwritable(output, error);
	} else if (!S_ISREG(status.st_mode)) {
		return open_stream(output, &status, owner, error);
	} else if (!check_replaceable(output, error)) {
		return false;
	}
	return create_temporary(output, error);
}

bool output_locate(struct output *output, const char *path, uid_t owner,
		   gid_t group, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *inside = g_strconcat(folder, "/", NULL);
	struct stat status;

	init(output, path, owner, group);
	if (!resolve(output, inside, owner, error))
		return false;
	g_free(output->name);
	output->name = g_path_get_basename(path);
	if (g_str_has_suffix(path, "/") ||
	    (!fstatat(output->folder, output->name, &status,
		      AT_SYMLINK_NOFOLLOW) &&
	     !S_ISREG(status.st_mode)))
		return fail(
			error,
			"%s is not a plain file; with -o, give what the files' names begin with, as in FOLDER/web",
			output->path);
	return true;
}

void output_postpone(struct output *output)
{
	if (!output->temporary)
		return;
	unlinkat(output->folder, output->temporary, 0);
	g_clear_pointer(&output->temporary, g_free);
	close(output->fd);
	output->fd = -1;
}

bool output_open_at(struct output *output, const struct output *place,
		    GError **error)
{
	init(output, place->path, place->owner, place->group);
	output->name = g_strdup(place->name);
	output->folder = fcntl(place->folder, F_DUPFD_CLOEXEC, 0);
	return output->folder >= 0 ? create_temporary(output, error) :
				     unwritable(output, error);
}

static char *add_date(const char *name, uint64_t time)
{
	g_autoptr(GDateTime) date =
		g_date_time_new_from_unix_utc(time / NS_PER_S);
	g_autofree char *text = g_date_time_format(date, "%Y%m%dT%H%M%S");

	return g_strdup_printf("%s-%s.%03lluZ", name, text,
			       time % NS_PER_S / NS_PER_MS);
}

/* The name is taken only if the clock was set back, or by a second series. */
bool output_commit_dated(struct output *output, uint64_t time, GError **error)
{
	g_autofree char *name = add_date(output->name, time);
	char *path;

	while (!faccessat(output->folder, name, F_OK, AT_SYMLINK_NOFOLLOW)) {
		time += NS_PER_MS;
		g_free(name);
		name = add_date(output->name, time);
	}
	if (renameat(output->folder, output->temporary, output->folder, name))
		return unwritable(output, error);
	g_clear_pointer(&output->temporary, g_free);
	path = add_date(output->path, time);
	g_free(output->path);
	g_free(output->name);
	output->path = path;
	output->name = g_steal_pointer(&name);
	return true;
}

bool output_commit(struct output *output, GError **error)
{
	g_autofree char *old = g_strconcat(output->name, ".old", NULL);
	int folder = output->folder;

	if (!output->temporary)
		return true;
	if (!check_unused(output, error))
		return false;
	if ((!faccessat(folder, output->name, F_OK, AT_SYMLINK_NOFOLLOW) &&
	     renameat(folder, output->name, folder, old)) ||
	    renameat(folder, output->temporary, folder, output->name))
		return unwritable(output, error);
	g_clear_pointer(&output->temporary, g_free);
	output->syncer = syncer_start(output->fd, folder);
	return true;
}

bool output_sync(struct output *output, GError **error)
{
	/* EINVAL: a device or a pipe. */
	if (fdatasync(output->fd) && errno != EINVAL)
		return fail_errno(error, "cannot complete the profile");
	if (output->syncer)
		sync_names(output->folder);
	return true;
}

bool output_explain(const struct output *output, const GError *cause,
		    GError **error)
{
	if (cause->code == ENOSPC || cause->code == EDQUOT)
		return fail(
			error,
			"the disk is full at %s; free some space, or choose another file with -o",
			output->path);
	return fail(error, "%s: %s; choose another file with -o", output->path,
		    cause->message);
}

void output_close(struct output *output)
{
	syncer_stop(output->syncer);
	if (output->temporary)
		unlinkat(output->folder, output->temporary, 0);
	if (output->fd >= 0)
		close(output->fd);
	if (output->folder >= 0)
		close(output->folder);
	g_free(output->temporary);
	g_free(output->name);
	g_free(output->path);
	*output = OUTPUT_CLOSED;
}
