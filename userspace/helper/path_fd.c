// SPDX-License-Identifier: GPL-2.0
#include "helper/path_fd.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

#define DELETED " (deleted)"

int path_fd_mount(int fd)
{
	g_autofree char *text = text_read("/proc/self/fdinfo/%d", fd);
	const char *field = text ? strstr(text, "mnt_id:") : NULL;

	return field ? strtol(field + strlen("mnt_id:"), NULL, 10) : 0;
}

bool path_fd_strip_deleted(char *path)
{
	if (!g_str_has_suffix(path, DELETED))
		return false;
	path[strlen(path) - strlen(DELETED)] = '\0';
	return true;
}

char *path_fd_link(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

char *path_fd_path(int fd, bool *deleted)
{
	g_autofree char *link = path_fd_link(fd);
	char *path = g_file_read_link(link, NULL);

	*deleted = path && path_fd_strip_deleted(path);
	return path;
}

int path_fd_reopen(int fd, int flags)
{
	g_autofree char *link = path_fd_link(fd);

	return open(link, flags | O_CLOEXEC);
}

/* Looks first, since merely opening a device can have effects. */
int path_fd_open(int fd, GError **error)
{
	struct stat status;
	bool known = !fstat(fd, &status);

	if (known && !S_ISREG(status.st_mode)) {
		fail(error, "it is not a regular file");
		return -1;
	}
	fd = known ? path_fd_reopen(fd, O_RDONLY) : -1;
	if (fd < 0)
		fail_errno(error, "cannot open it");
	return fd;
}
