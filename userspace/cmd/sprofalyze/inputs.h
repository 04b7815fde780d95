/* SPDX-License-Identifier: GPL-2.0 */
/* The profiles that a request names, and what came with them. */
#ifndef CMD_SPROFALYZE_INPUTS_H
#define CMD_SPROFALYZE_INPUTS_H

#include "view/view.h"

/* The caller frees the list, but not its strings. */
char **inputs_list(const struct request *request);

/* By its name alone. */
bool inputs_is_archive(const char *path);

/* Adds to the places to search whatever an archive left beside @paths. */
void inputs_add_unpacked(struct request *request, char *const *paths);

#endif
