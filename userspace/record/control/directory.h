/* SPDX-License-Identifier: GPL-2.0 */
/* Where a user's recorders can be found: a directory that nobody else can enter. */
#ifndef RECORD_CONTROL_DIRECTORY_H
#define RECORD_CONTROL_DIRECTORY_H

#include "base/error.h"

/* The code of the error if there is no place for one, as in a minimal container. */
#define CONTROL_NO_DIRECTORY EROFS

/* Makes it if need be. Returns a descriptor, or -1. */
int control_directory_open(GError **error);

/* Valid once the directory has been opened. */
const char *control_directory_path(void);

#endif
