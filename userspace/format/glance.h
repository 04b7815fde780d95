/* SPDX-License-Identifier: GPL-2.0 */
/* Single facts about a profile. Each call takes a file at its start, and leaves it there. */
#ifndef FORMAT_GLANCE_H
#define FORMAT_GLANCE_H

#include <jansson.h>
#include <stdbool.h>

bool prof_is_profile(int fd);

/* The first one, or NULL if that is damaged. */
json_t *prof_description(int fd);

/* Why the recording ended, or NULL. This reads all of the file. The caller frees it. */
char *prof_end_reason(int fd);

#endif
