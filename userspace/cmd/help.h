/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CMD_HELP_H
#define CMD_HELP_H

/* GLib's --help has an ellipsis, which the C locale would show as "?". */
void help_use_ascii(void);

/* For --version: "NAME (sprof) VERSION". */
void help_print_version(void);

#endif
