// SPDX-License-Identifier: GPL-2.0
/* A terminal gets one line that is redrawn; a log gets its start and its end. */
#include "cmd/sprofalyze/sprofalyze.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "cmd/message.h"
#include "debuginfo/servers.h"

#define NAME_WIDTH 24
#define REDRAW_US 100000
#define CLEAR_LINE "\r\033[K"

static gint64 drawn; /* when; 0 before each download */
static uint64_t fetched_bytes;

static char *short_name(const char *path)
{
	g_autofree char *base = g_path_get_basename(path);
	g_autofree char *name = text_printable(base);

	return text_shorten(name, NAME_WIDTH);
}

static void on_progress(const char *path, uint64_t done, uint64_t total)
{
	g_autofree char *name = short_name(path);
	g_autofree char *size = units_format_size(total);
	gint64 now = g_get_monotonic_time();

	fetched_bytes = total;
	if (!isatty(STDERR_FILENO)) {
		if (!drawn)
			complain("asking debuginfod about %s", name);
	} else if (!drawn || now - drawn >= REDRAW_US) {
		fprintf(stderr, CLEAR_LINE "asking debuginfod about %s", name);
		if (total)
			fprintf(stderr, ": %.0f%% of %s", 100.0 * done / total,
				size);
	} else {
		return;
	}
	drawn = now;
}

static void on_end(const char *path, bool fetched)
{
	g_autofree char *name = short_name(path);
	g_autofree char *size = units_format_size(fetched_bytes);

	if (isatty(STDERR_FILENO))
		fputs(CLEAR_LINE, stderr);
	if (fetched)
		complain("fetched %s for %s", fetched_bytes ? size : "a file",
			 name);
	else
		complain("no server in DEBUGINFOD_URLS gave a file for %s",
			 name);
	drawn = 0;
}

void progress_show_downloads(void)
{
	static const struct servers_watcher watcher = { on_progress, on_end };

	servers_watch(&watcher);
}
