// SPDX-License-Identifier: GPL-2.0
#include "record/output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "format/glance.h"

/* A larger file has something to show, however its command ended. */
#define MAX_WORTHLESS_BYTES (64 * KIB)

static enum backup classify_profile(int fd, uint64_t size)
{
	json_auto_t *description = prof_description(fd);
	g_autofree char *reason =
		size <= MAX_WORTHLESS_BYTES ? prof_end_reason(fd) : NULL;

	if (json_is_true(json_object_get(description, "snapshot")))
		return BACKUP_SNAPSHOT;
	return g_strcmp0(reason, BACKUP_FAILED_AT_ONCE) ? BACKUP_PROFILE :
							  BACKUP_WORTHLESS;
}

enum backup backup_classify(int directory, const char *name, uid_t owner)
{
	enum backup kind = BACKUP_FOREIGN;
	struct stat status;
	int fd;

	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT ? BACKUP_WORTHLESS : BACKUP_FOREIGN;
	if (!S_ISREG(status.st_mode))
		return BACKUP_FOREIGN;
	if (!status.st_size)
		return BACKUP_WORTHLESS;
	fd = openat(directory, name,
		    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return BACKUP_FOREIGN;
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) &&
	    prof_is_profile(fd))
		kind = !status.st_uid || status.st_uid == owner ?
			       classify_profile(fd, status.st_size) :
			       BACKUP_PROFILE;
	close(fd);
	return kind;
}
