// SPDX-License-Identifier: GPL-2.0
/* Finds the processes that outlive a run's command: they have the roster mapped. */
#include <poll.h>
#include <sprof/roster.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"
#include "calls/collect.h"
#include "helper/helper.h"

#define MAX_NAMED 20
#define TIMEOUT_MS 5000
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

static void search(const struct helper_request *request, int fd)
{
	const char *file = request->data;
	GDir *all = g_dir_open("/proc", 0, NULL);
	const char *pid;

	while (all && (pid = g_dir_read_name(all)))
		if (g_ascii_isdigit(*pid) && has_mapped(pid, file) &&
		    !report(fd, pid))
			break;
}

/* Any process can make a reader of its mappings wait for ever. */
static const struct helper_type survivor_finder = {
	.name = "profile-calls",
	.serve = search,
	.confinement = CONFINE_OFFLINE,
};

static unsigned int read_results(int fd, struct collection *collection)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };
	struct survivor survivor;
	unsigned int count = 0;

	while (poll(&wanted, 1, TIMEOUT_MS) > 0 &&
	       read(fd, &survivor, sizeof(survivor)) == sizeof(survivor)) {
		g_autofree char *name = text_printable(survivor.name);

		if (count++ < MAX_NAMED)
			collection_warn_of_loss(
				collection, "process %u (%s) was " CONSEQUENCE,
				survivor.pid, name);
	}
	return count;
}

static unsigned int list_survivors(const struct directory *dir,
				   struct collection *collection)
{
	g_autofree char *file = g_build_filename(cprof_base_name(dir->path),
						 CPROF_ROSTER, NULL);
	struct helper_request request = { .data = file, .size = strlen(file) };
	struct helper *helper = helper_start(&survivor_finder, &request, NULL);
	unsigned int count;

	if (!helper)
		return 0;
	count = read_results(helper->channel, collection);
	helper_abandon(helper);
	return count;
}

static bool is_mapped(int roster)
{
	return flock(roster, LOCK_EX | LOCK_NB);
}

void survivors_warn(const struct directory *dir, int roster,
		    struct collection *collection)
{
	unsigned int count;

	if (!is_mapped(roster))
		return;
	count = list_survivors(dir, collection);
	if (count > MAX_NAMED)
		collection_warn_of_loss(collection,
					"%u more processes were " CONSEQUENCE,
					count - MAX_NAMED);
	else if (!count && is_mapped(roster))
		collection_warn_of_loss(
			collection,
			"a process that could not be examined was " CONSEQUENCE);
}
