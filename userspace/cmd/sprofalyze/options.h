/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CMD_SPROFALYZE_OPTIONS_H
#define CMD_SPROFALYZE_OPTIONS_H

#include "view/view.h"

/*
 * Fills in @request and returns the view, prepared. Exits on a usage error,
 * --help and --version.
 */
const struct view *parse_command_line(char **argv, struct request *request);

#endif
