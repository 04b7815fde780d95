/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a profile of what "perf record" wrote, with the recorder's own pipeline. */
#ifndef RECORD_IMPORT_IMPORT_H
#define RECORD_IMPORT_IMPORT_H

#include "base/error.h"

/* Whether @fd, a file or a pipe, begins as a perf.data does. It consumes nothing. */
bool import_recognises(int fd);

/* Copies all that comes through @pipe into a file with no name, and returns that; or -1. */
int import_spool(int pipe, GError **error);

/*
 * Returns a file in memory with the profile, at offset 0; or -1. What was not understood
 * is in the profile's warnings. For @places, see search_build().
 */
int import_perf_data(int fd, const char *const *places, GError **error);

#endif
