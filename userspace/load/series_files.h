/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the files that --rotate wrote, which are named NAME-DATE. */
#ifndef LOAD_SERIES_FILES_H
#define LOAD_SERIES_FILES_H

#include <glib.h>

/*
 * Those in the directory @path; or, if no file has that name, those that it is the NAME of,
 * with any start of the DATE. They are sorted. NULL if there are none.
 */
GStrv series_files(const char *path);

#endif
