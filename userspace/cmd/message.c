// SPDX-License-Identifier: GPL-2.0
#include "cmd/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/portable.h"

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

static void print_in_ascii(const char *text)
{
	g_autoptr(GString) plain = g_string_new(text);

	g_string_replace(plain, "\u2026", "...", 0);
	fputs(plain->str, stdout);
}

void help_use_ascii(void)
{
	g_set_print_handler(print_in_ascii);
}

int terminal_columns(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

void help_print_version(void)
{
	printf("%s (sprof) " SPROF_VERSION "\n", g_get_prgname());
	if (is_portable())
		puts("Portable: no debuginfod, no --calls, and users only from /etc/passwd.");
}
