// SPDX-License-Identifier: GPL-2.0
#include "record/output/output.h"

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
#include "record/cleanup.h"

#define MAX_LINKS 40

static bool unwritable(const struct output *output, GError **error)
{
	return fail(error, "cannot write %s: %s; choose another file with -o",
		    output->path, g_strerror(errno));
}

static const char *expand_dash(const char *path)
{
	return strcmp(path, "-") ? path : "/dev/stdout";
}

bool output_shares(const char *path, int fd)
{
	struct stat named, open;

	return !stat(expand_dash(path), &named) && !fstat(fd, &open) &&
	       !S_ISCHR(open.st_mode) && named.st_dev == open.st_dev &&
	       named.st_ino == open.st_ino;
}

void output_remark(struct output *output, const char *format, ...)
{
	va_list arguments;

	if (!output->remarks)
		output->remarks = g_ptr_array_new_with_free_func(g_free);
	va_start(arguments, format);
	g_ptr_array_add(output->remarks, g_strdup_vprintf(format, arguments));
	va_end(arguments);
}

static bool trusted(const struct stat *status, uid_t owner)
{
	return !status->st_uid || status->st_uid == owner;
}

static bool enter(struct output *output, const char *name, int flags)
{
	int next = openat(output->directory, name,
			  O_PATH | O_DIRECTORY | O_CLOEXEC | flags);

	if (next < 0)
		return false;
	if (output->directory >= 0)
		close(output->directory);
	output->directory = next;
	return true;
}

/* Links there are the kernel's own, and only it can follow them. */
static bool in_proc(const struct output *output)
{
	struct statfs system;

	return !fstatfs(output->directory, &system) &&
	       system.f_type == PROC_SUPER_MAGIC;
}

/*
 * If the current name is a link, puts its target in front of @rest. Owner and
 * target come from one descriptor, so they cannot be swapped in between.
 */
static bool expand_link(struct output *output, uid_t owner, GString *rest,
			bool *expanded, GError **error)
{
	int fd = openat(output->directory, output->name,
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

/* Sets the directory and the name in it, one component of @path at a time. */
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
	if (output_shares(output->path, STDERR_FILENO))
		return fail(
			error,
			"messages go to %s too, and would damage the profile; send standard error elsewhere",
			output->path);
	output->in_place = true;
	output->fd = openat(output->directory, output->name,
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
	/* A shell makes the file with no thought of what it will hold. */
	if (S_ISREG(opened.st_mode))
		fchmod(output->fd, opened.st_mode & 0700);
	return !isatty(output->fd) ||
	       fail(error, "%s is a terminal; name a file with -o",
		    output->path);
}

/* Every recorder holds a lock on its file. */
static bool check_unused(const struct output *output, GError **error)
{
	int fd = openat(output->directory, output->name,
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

	if (fstatat(output->directory, old, &status, AT_SYMLINK_NOFOLLOW)) {
		if (errno != ENOENT)
			return unwritable(output, error);
	} else if (backup_classify(output->directory, old, output->owner) ==
		   BACKUP_FOREIGN) {
		return fail(
			error,
			"%s.old is not a profile, and would be replaced; move it, or choose another file with -o",
			output->path);
	}
	return check_unused(output, error);
}

static void forget_temporary(struct output *output)
{
	cleanup_set(CLEANUP_TEMPORARY, -1, NULL);
	g_clear_pointer(&output->temporary, g_free);
}

static bool create_temporary(struct output *output, GError **error)
{
	output->temporary = g_strdup_printf(".profile-%08x%08x", g_random_int(),
					    g_random_int());
	cleanup_set(CLEANUP_TEMPORARY, output->directory, output->temporary);
	output->fd = openat(output->directory, output->temporary,
			    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (output->fd < 0) {
		unwritable(output, error);
		forget_temporary(output);
		return false;
	}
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
		.directory = AT_FDCWD,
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

	path = expand_dash(path);
	init(output, path, owner, group);
	if (!resolve(output, path, owner, error))
		return false;
	if (fstatat(output->directory, output->name, &status,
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
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *inside = g_strconcat(directory, "/", NULL);
	struct stat status;

	init(output, path, owner, group);
	if (!resolve(output, inside, owner, error))
		return false;
	g_free(output->name);
	output->name = g_path_get_basename(path);
	if (g_str_has_suffix(path, "/") || !strcmp(path, "-") ||
	    (!fstatat(output->directory, output->name, &status,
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
	unlinkat(output->directory, output->temporary, 0);
	forget_temporary(output);
	close(output->fd);
	output->fd = -1;
}

bool output_open_at(struct output *output, const struct output *place,
		    GError **error)
{
	init(output, place->path, place->owner, place->group);
	output->name = g_strdup(place->name);
	output->directory = fcntl(place->directory, F_DUPFD_CLOEXEC, 0);
	return output->directory >= 0 ? create_temporary(output, error) :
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

/* Moves @time on until no file has that date. The caller frees the name. */
static char *unused_name(int directory, const char *stem, uint64_t *time)
{
	char *name = add_date(stem, *time);

	while (!faccessat(directory, name, F_OK, AT_SYMLINK_NOFOLLOW)) {
		*time += NS_PER_MS;
		g_free(name);
		name = add_date(stem, *time);
	}
	return name;
}

bool output_commit_dated(struct output *output, uint64_t time, GError **error)
{
	g_autofree char *name =
		unused_name(output->directory, output->name, &time);
	char *path;

	if (renameat(output->directory, output->temporary, output->directory,
		     name))
		return unwritable(output, error);
	forget_temporary(output);
	path = add_date(output->path, time);
	g_free(output->path);
	g_free(output->name);
	output->path = path;
	output->name = g_steal_pointer(&name);
	return true;
}

void output_settle(struct output *output, bool failed)
{
	output->policy.on_trial = false;
	if (!output->aside)
		return;
	if (failed)
		output_remark(output, "what was in %s.old is kept as %s",
			      output->name, output->aside);
	else
		unlinkat(output->directory, output->aside, 0);
	g_clear_pointer(&output->aside, g_free);
}

/* Gives the file at @old a dated name, unless it may be replaced at once. */
static bool set_aside(struct output *output, const char *old)
{
	enum backup kind =
		backup_classify(output->directory, old, output->owner);
	bool lifetimes =
		kind == BACKUP_FOREIGN ||
		(kind == BACKUP_SNAPSHOT && output->policy.spares_snapshots);
	g_autofree char *stem = g_strdup_printf("%.200s.old", output->name);
	struct stat status;
	uint64_t time;

	if (kind == BACKUP_WORTHLESS || !(lifetimes || output->policy.on_trial))
		return true;
	if (fstatat(output->directory, old, &status, AT_SYMLINK_NOFOLLOW))
		return false;
	time = status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec;
	output->aside = unused_name(output->directory, stem, &time);
	if (renameat(output->directory, old, output->directory,
		     output->aside)) {
		g_clear_pointer(&output->aside, g_free);
		return false;
	}
	if (lifetimes)
		output_settle(output, true);
	return true;
}

bool output_commit(struct output *output, GError **error)
{
	g_autofree char *old = g_strconcat(output->name, ".old", NULL);
	int directory = output->directory;

	if (!output->temporary)
		return true;
	if (!check_unused(output, error))
		return false;
	if ((!faccessat(directory, output->name, F_OK, AT_SYMLINK_NOFOLLOW) &&
	     (!set_aside(output, old) ||
	      renameat(directory, output->name, directory, old))) ||
	    renameat(directory, output->temporary, directory, output->name))
		return unwritable(output, error);
	forget_temporary(output);
	return true;
}

void output_replace(struct output *output, struct output *next)
{
	GPtrArray *earlier = g_steal_pointer(&output->remarks);

	if (earlier && next->remarks)
		g_ptr_array_extend_and_steal(earlier, next->remarks);
	next->remarks = earlier ?: next->remarks;
	output_close(output);
	*output = *next;
	*next = OUTPUT_CLOSED;
}

void sync_directory(int directory)
{
	int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return;
	fsync(fd);
	close(fd);
}

bool output_sync(struct output *output, GError **error)
{
	/* EINVAL: a device or a pipe. */
	if (fdatasync(output->fd) && errno != EINVAL)
		return fail_errno(error, "cannot complete the profile");
	if (!output->temporary && !output->in_place)
		sync_directory(output->directory);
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
	output_postpone(output);
	if (output->fd >= 0)
		close(output->fd);
	if (output->directory >= 0)
		close(output->directory);
	g_clear_pointer(&output->remarks, g_ptr_array_unref);
	g_free(output->aside);
	g_free(output->name);
	g_free(output->path);
	*output = OUTPUT_CLOSED;
}
