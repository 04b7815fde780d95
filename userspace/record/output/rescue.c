// SPDX-License-Identifier: GPL-2.0
#include "record/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "format/glance.h"
#include "helper/path_fd.h"

/* The second is memory, and so has room when the disks are full. */
static const char *const refuges[] = { "/var/tmp", "/dev/shm" };

struct attempt {
	rescue_fill_fn *fill;
	void *context;
};

/* Another recording may have taken the name. */
static bool complete(struct output *output, const struct attempt *attempt,
		     bool dated, GError **error)
{
	if (!attempt->fill(output, attempt->context, error))
		return false;
	if ((dated || !output_commit(output, NULL)) &&
	    !output_commit_dated(output, g_get_real_time() * NS_PER_US, error))
		return false;
	sync_directory(output->directory);
	return true;
}

/* Replaces @output if it succeeds. Without a @path, it uses the directory that it holds. */
static bool try_at(struct output *output, const char *path, bool dated,
		   const struct attempt *attempt, GError **error)
{
	struct output place = OUTPUT_CLOSED, next = OUTPUT_CLOSED;
	bool ok = (!path || output_locate(&place, path, output->owner,
					  output->group, error)) &&
		  output_open_at(&next, path ? &place : output, error);

	next.policy = output->policy;
	ok = ok && complete(&next, attempt, dated, error);
	if (ok)
		output_replace(output, &next);
	output_close(&next);
	output_close(&place);
	return ok;
}

static bool directory_is_gone(const struct output *output)
{
	struct stat status;

	return fstat(output->directory, &status) || !status.st_nlink;
}

bool rescue_save(struct output *output, rescue_fill_fn *fill, void *context,
		 GError **error)
{
	const struct attempt attempt = { fill, context };
	g_autoptr(GError) cause = NULL;

	if (output->in_place ?
		    fill(output, context, &cause) :
		    try_at(output,
			   directory_is_gone(output) ? output->path : NULL,
			   false, &attempt, &cause))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(refuges); i++) {
		g_autofree char *path =
			g_strdup_printf("%s/%.200s", refuges[i], output->name);

		if (!try_at(output, path, true, &attempt, NULL))
			continue;
		output->misplaced = true;
		/* What follows the semicolon is a remedy, for which it is too late. */
		output_remark(output, "%.*s, so the profile is in %s instead",
			      (int)((strrchr(cause->message, ';') ?:
					     strchr(cause->message, '\0')) -
				    cause->message),
			      cause->message, output->path);
		return true;
	}
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

static bool copy_from(struct output *output, void *context, GError **error)
{
	g_autoptr(GError) cause = NULL;
	ssize_t size;
	off_t at = 0;

	while ((size = sendfile(output->fd, *(int *)context, &at, GIB)) > 0)
		;
	if (size < 0)
		fail_errno(&cause, "cannot write the profile");
	else
		output_sync(output, &cause);
	return !cause || output_explain(output, cause, error);
}

static bool is_at(int directory, const char *name, const struct stat *file)
{
	struct stat found;

	return !fstatat(directory, name, &found, 0) &&
	       found.st_dev == file->st_dev && found.st_ino == file->st_ino;
}

static bool find_or_restore(struct output *output, int fd, GError **error)
{
	bool deleted;
	g_autofree char *path = path_fd_path(fd, &deleted);
	struct stat file;

	if (fstat(fd, &file) || !prof_is_profile(fd))
		return fail(
			error,
			"another program overwrote %s while it was recorded; choose another file with -o",
			output->path);
	if (is_at(AT_FDCWD, output->path, &file))
		return true;
	if (path && is_at(AT_FDCWD, path, &file)) {
		output_remark(output, "%s was moved while it was recorded",
			      output->path);
		g_free(output->path);
		output->path = g_steal_pointer(&path);
		return true;
	}
	if (is_at(output->directory, output->name, &file))
		return true;
	output_remark(output, "%s was removed while it was recorded",
		      output->path);
	if (!rescue_save(output, copy_from, &fd, error))
		return false;
	if (!output->misplaced)
		output_remark(output, "it has been written again");
	return true;
}

bool rescue_check(struct output *output, GError **error)
{
	int fd;
	bool ok;

	if (output->in_place)
		return true;
	fd = path_fd_reopen(output->fd, O_RDONLY);
	if (fd < 0)
		return fail_errno(error, "cannot read %s back", output->path);
	ok = find_or_restore(output, fd, error);
	close(fd);
	return ok;
}
