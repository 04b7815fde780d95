/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands share. Messages begin with the name given to g_set_prgname(). */
#ifndef CMD_MESSAGE_H
#define CMD_MESSAGE_H

#include <glib.h>

#define EXIT_USAGE 2

void complain(const char *format, ...) G_GNUC_PRINTF(1, 2);
G_NORETURN void die(int status, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* When an allocation fails, say so and exit with @status; GLib would dump core. */
void exit_when_out_of_memory(int status);

/* GLib's --help has an ellipsis, which the C locale would show as "?". */
void help_use_ascii(void);

/* Of standard output; 0 unless that is a terminal. */
int terminal_columns(void);

/* For --version: "NAME (sprof) VERSION". */
void help_print_version(void);

/* Where profile writes and the analysers read, unless told otherwise. */
#define DEFAULT_OUTPUT "profile.stat.out"
#define DEFAULT_CALL_OUTPUT "profile.call.out"

#endif
