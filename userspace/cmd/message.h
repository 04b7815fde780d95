/* SPDX-License-Identifier: GPL-2.0 */
/* Messages on standard error, after the name given to g_set_prgname(). */
#ifndef CMD_MESSAGE_H
#define CMD_MESSAGE_H

#include <glib.h>

#define EXIT_USAGE 2

void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
G_NORETURN void die(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* When an allocation fails, say so and exit with @status; GLib would dump core. */
void exit_when_out_of_memory(int status);

#endif
