// SPDX-License-Identifier: GPL-2.0
#include "record/held.h"

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

#include "record/sandbox.h"

#define DELETED " (deleted)"

int held_mount(int fd)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", fd);
	g_autofree char *text = NULL;
	const char *field;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	field = strstr(text, "mnt_id:");
	return field ? strtol(field + strlen("mnt_id:"), NULL, 10) : 0;
}

bool held_strip_deleted(char *path)
{
	if (!g_str_has_suffix(path, DELETED))
		return false;
	path[strlen(path) - strlen(DELETED)] = '\0';
	return true;
}

char *held_link(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

char *held_path(int fd, bool *deleted)
{
	g_autofree char *link = held_link(fd);
	char *path = g_file_read_link(link, NULL);

	*deleted = path && held_strip_deleted(path);
	return path;
}

int held_reopen(int fd, int flags)
{
	g_autofree char *link = held_link(fd);

	return open(link, flags | O_CLOEXEC);
}

/* The gate opens when the parent closes its end. */
static void await_parent(const int *fds, size_t count, int gate)
{
	g_autoptr(GArray) needed = g_array_new(false, false, sizeof(int));
	char byte;

	g_array_append_vals(needed, fds, count);
	g_array_append_val(needed, gate);
	sandbox_close_others((int *)needed->data, needed->len);
	while (read(gate, &byte, 1) > 0)
		;
	close(gate);
}

pid_t held_fork(const int *fds, size_t count, size_t given)
{
	int gate[2];
	pid_t pid;

	if (pipe2(gate, O_CLOEXEC))
		return -1;
	pid = fork();
	if (!pid) {
		await_parent(fds, count, gate[0]);
		return 0;
	}
	for (size_t i = 0; pid > 0 && i < given; i++)
		close(fds[i]);
	close(gate[0]);
	close(gate[1]);
	return pid;
}
