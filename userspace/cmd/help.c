// SPDX-License-Identifier: GPL-2.0
#include "cmd/help.h"

#include <glib.h>
#include <stdio.h>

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

void help_print_version(void)
{
	printf("%s (sprof) " SPROF_VERSION "\n", g_get_prgname());
}
