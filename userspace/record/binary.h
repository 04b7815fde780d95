/* SPDX-License-Identifier: GPL-2.0 */
/* The program or library that a user means by a name. */
#ifndef RECORD_BINARY_H
#define RECORD_BINARY_H

#include "base/error.h"

/*
 * @name is a path, if it has a slash. Otherwise it is a command in PATH, a library
 * such as "libc.so.6" or "libc", or last a file here. Returns the real path, which
 * the caller frees. Errors are printable.
 */
char *binary_find(const char *name, GError **error);

/* A descriptor for reading, or -1. The error leaves the file unnamed. */
int binary_open(const char *path, GError **error);

#endif
