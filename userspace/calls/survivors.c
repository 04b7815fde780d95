// SPDX-License-Identifier: GPL-2.0
/* They are the ones that have the roster mapped, whether or not they have hooks. */
#include "calls/survivors.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sprof/roster.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

#define MAX_NAMED 20
#define PATIENCE_MS 5000
#define CONSEQUENCE \
	"still running when the command ended, so later calls are not counted; make the command wait for its children"

struct survivor {
	uint32_t pid;
	char name[CPROF_COMM_BYTES];
};

static bool has_mapped(const char *pid, const char *file)
{
	g_autofree char *path = g_build_filename("/proc", pid, "maps", NULL);
	g_autofree char *line = NULL;
	FILE *maps = fopen(path, "re");
	bool found = false;
	size_t size = 0;

	if (!maps)
		return false;
	while (!found && getline(&line, &size, maps) > 0)
		found = strstr(line, file);
	fclose(maps);
	return found;
}

static bool report(int fd, const char *pid)
{
	g_autofree char *path = g_build_filename("/proc", pid, "comm", NULL);
	struct survivor survivor = { .pid = strtoul(pid, NULL, 10) };
	g_autofree char *name = NULL;

	if (g_file_get_contents(path, &name, NULL, NULL))
		g_strlcpy(survivor.name, g_strchomp(name),
			  sizeof(survivor.name));
	return write(fd, &survivor, sizeof(survivor)) > 0;
}

static _Noreturn void search(int fd, const struct folder *folder)
{
	g_autofree char *file = g_build_filename(cprof_base_name(folder->path),
						 CPROF_ROSTER, NULL);
	GDir *all = g_dir_open("/proc", 0, NULL);
	const char *pid;

	/* If it gets stuck, it must not keep a pipeline from ending. */
	for (int i = 0; i <= STDERR_FILENO; i++)
		if (i != fd)
			close(i);
	while (all && (pid = g_dir_read_name(all)))
		if (g_ascii_isdigit(*pid) && has_mapped(pid, file) &&
		    !report(fd, pid))
			break;
	_exit(0);
}

static unsigned int hear(int fd, struct collection *collection)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	struct survivor survivor;
	unsigned int count = 0;

	while (poll(&wanted, 1, PATIENCE_MS) > 0 &&
	       read(fd, &survivor, sizeof(survivor)) == sizeof(survivor)) {
		g_autofree char *name = text_printable(survivor.name);

		if (count++ < MAX_NAMED)
			collection_warn_of_loss(
				collection, "process %u (%s) was " CONSEQUENCE,
				survivor.pid, name);
	}
	return count;
}

/* In a child, since any process can make a reader of its mappings wait for ever. */
static unsigned int name_them(const struct folder *folder,
			      struct collection *collection)
{
	unsigned int count = 0;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return 0;
	pid = fork();
	if (!pid)
		search(ends[1], folder);
	close(ends[1]);
	if (pid > 0) {
		count = hear(ends[0], collection);
		kill(pid, SIGKILL);
		waitpid(pid, NULL, WNOHANG);
	}
	close(ends[0]);
	return count;
}

static bool is_mapped(int roster)
{
	return flock(roster, LOCK_EX | LOCK_NB);
}

void survivors_warn(const struct folder *folder, int roster,
		    struct collection *collection)
{
	unsigned int count;

	if (!is_mapped(roster))
		return;
	count = name_them(folder, collection);
	if (count > MAX_NAMED)
		collection_warn_of_loss(collection,
					"%u more processes were " CONSEQUENCE,
					count - MAX_NAMED);
	else if (!count && is_mapped(roster))
		collection_warn_of_loss(
			collection,
			"a process that could not be examined was " CONSEQUENCE);
}
