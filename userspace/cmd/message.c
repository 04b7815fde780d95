// SPDX-License-Identifier: GPL-2.0
#include "cmd/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static G_GNUC_PRINTF(1, 0) void say(const char *format, va_list args)
{
	g_autofree char *text = g_strdup_vprintf(format, args);

	fprintf(stderr, "%s: %s\n", g_get_prgname(), text);
}

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
}

void die(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(format, args);
	va_end(args);
	exit(status);
}

static void on_fatal_error(const char *domain, GLogLevelFlags level,
			   const char *text, void *status)
{
	if (!strstr(text, "failed to allocate")) {
		g_log_default_handler(domain, level, text, NULL);
		return;
	}
	fprintf(stderr,
		"%s: out of memory; free some, or raise the limit (ulimit -v)\n",
		g_get_prgname());
	_exit(GPOINTER_TO_INT(status));
}

void exit_when_out_of_memory(int status)
{
	g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL,
			  on_fatal_error, GINT_TO_POINTER(status));
}
