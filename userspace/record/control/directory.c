// SPDX-License-Identifier: GPL-2.0
/*
 * Root has /run/sprof. Anybody else has /tmp/sprof-UID, and not a place in
 * XDG_RUNTIME_DIR, which cron and su do not set and a logout removes: a recording must be
 * found again from any shell. Since another user could have taken that name first, it is
 * only the first of a series, sprof-UID.1 and so on, and what is not the user's own is
 * passed over.
 */
#include "record/control/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROOTS "/run/sprof"
#define SHARED "/tmp"

static char path[sizeof(SHARED "/sprof-4294967295.4294967295")];

const char *control_directory_path(void)
{
	return path;
}

/* Sets errno to EEXIST if @path is anything but a private directory of this user's. */
static int open_private(void)
{
	struct stat status;

	if (lstat(path, &status))
		return -1;
	errno = EEXIST;
	if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
	    status.st_mode & 077)
		return -1;
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int make_private(void)
{
	mode_t mask = umask(0);
	bool exists = !mkdir(path, 0700) || errno == EEXIST;

	umask(mask);
	return exists ? open_private() : -1;
}

/* The names before it may have been given up since, so the series can have gaps. */
static int find_in_series(void)
{
	g_autofree char *pattern =
		g_strdup_printf(SHARED "/sprof-%u.[1-9]*", geteuid());
	glob_t found = {};
	int fd = -1;

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && fd < 0; i++)
		if (g_strlcpy(path, found.gl_pathv[i], sizeof(path)) <
		    sizeof(path))
			fd = open_private();
	globfree(&found);
	return fd;
}

static int open_in_shared(void)
{
	int fd = find_in_series();

	for (unsigned int i = 0; fd < 0 && (!i || errno == EEXIST); i++) {
		g_snprintf(path, sizeof(path),
			   i ? SHARED "/sprof-%u.%u" : SHARED "/sprof-%u",
			   geteuid(), i);
		fd = make_private();
	}
	return fd;
}

/* Without the sticky bit, whoever can write there could put another in its place. */
static bool shared_is_safe(void)
{
	struct stat status;

	return stat(SHARED, &status) || status.st_mode & S_ISVTX ||
	       !(status.st_mode & 022);
}

int control_directory_open(GError **error)
{
	int fd;

	if (!geteuid()) {
		g_strlcpy(path, ROOTS, sizeof(path));
		fd = make_private();
		if (fd >= 0)
			return fd;
		if (errno == EEXIST) {
			fail(error, ROOTS
			     " is open to users other than root; remove it");
			return -1;
		}
	}
	if (!shared_is_safe()) {
		fail(error,
		     "other users could replace a directory in " SHARED
		     "; give it the sticky bit, with 'chmod +t " SHARED "'");
		return -1;
	}
	fd = open_in_shared();
	if (fd < 0)
		g_set_error(
			error, SPROF_ERROR, CONTROL_NO_DIRECTORY,
			"cannot make a directory for controlling recordings in %s: %s; mount a tmpfs there",
			geteuid() ? SHARED : "/run or " SHARED,
			g_strerror(errno));
	return fd;
}
