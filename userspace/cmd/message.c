// SPDX-License-Identifier: GPL-2.0
#include "cmd/message.h"

#include <stdio.h>
#include <stdlib.h>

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
