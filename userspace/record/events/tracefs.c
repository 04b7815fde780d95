// SPDX-License-Identifier: GPL-2.0
#include "record/events/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/text.h"

#define TRACEFS_PATH "/sys/kernel/tracing"

/* Makes a detached mount, which disappears when its descriptor is closed. */
static int mount_privately(void)
{
	int context = fsopen("tracefs", FSOPEN_CLOEXEC), root = -1;

	if (context < 0)
		return -1;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = fsmount(context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return root;
}

static int open_root(GError **error)
{
	int root = access(TRACEFS_PATH "/events", F_OK) ?
			   mount_privately() :
			   open(TRACEFS_PATH, O_PATH | O_CLOEXEC);

	if (root >= 0)
		return root;
	if (geteuid())
		fail(error, "tracepoints need root; run this with sudo");
	else if (errno == ENODEV)
		fail(error,
		     "this kernel has no tracefs; it needs CONFIG_EVENT_TRACING");
	else
		fail(error,
		     "cannot mount tracefs: %s; in a container, pass " TRACEFS_PATH
		     " in",
		     g_strerror(errno));
	return -1;
}

static char *read_file(const char *name, GError **error)
{
	int root = open_root(error);
	g_autofree char *path = NULL;
	char *text = NULL;

	if (root < 0)
		return NULL;
	path = g_strdup_printf("/proc/self/fd/%d/%s", root, name);
	g_file_get_contents(path, &text, NULL, error);
	close(root);
	return text;
}

GPtrArray *tracefs_list(GError **error)
{
	g_autofree char *text = read_file("available_events", error);
	GPtrArray *names;

	if (!text)
		return NULL;
	names = g_ptr_array_new_with_free_func(g_free);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			g_ptr_array_add(names, g_strdup(line));
	g_ptr_array_sort(names, texts_compare);
	return names;
}

static bool explain_no_tracepoint(const char *subsystem, const char *event,
				  GError **error)
{
	g_autofree char *name = g_strconcat(subsystem, ":", event, NULL);
	g_autoptr(GPtrArray) names = tracefs_list(error);
	g_autofree char *advice = NULL;

	if (!names)
		return false;
	advice = names_suggest(name, names);
	return fail(error, "this kernel has no such tracepoint%s",
		    *advice ? advice : "; 'profile list PATTERN' shows them");
}

bool tracefs_find(const char *subsystem, const char *event, uint64_t *id,
		  GError **error)
{
	g_autofree char *name =
		g_strdup_printf("events/%s/%s/id", subsystem, event);
	g_autofree char *text = NULL;

	/* The tracer's own records have IDs too, but are no tracepoints. */
	if (strcmp(subsystem, "ftrace"))
		text = read_file(name, NULL);
	if (!text)
		return explain_no_tracepoint(subsystem, event, error);
	*id = strtoull(text, NULL, 10);
	return true;
}
