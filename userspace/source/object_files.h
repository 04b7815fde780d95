/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opens the files of a model's objects. Errors
 * are printable, and end in a remedy where there is one.
 */
#ifndef SOURCE_OBJECT_FILES_H
#define SOURCE_OBJECT_FILES_H

#include "debuginfo/search.h"
#include "model/model.h"

/* debuginfod is asked on its own only about objects on this share of the stacks. */
#define OBJECT_FETCH_PERCENT 1

struct lines *object_lines(const struct model *model, uint32_t object,
			   bool offline, GError **error);
struct objfile *object_code(const struct model *model, uint32_t object,
			    GError **error);

#define OBJECT_OFFLINE (1U << 0) /* no server is asked */
#define OBJECT_UNTRUSTED \
	(1U << 1) /* nothing that a recorded user chose is opened */
#define OBJECT_ANY_SYMBOLS (1U << 2) /* also those that the recorder saw */

struct symbols *object_symbols(const struct model *model, uint32_t object,
			       unsigned int flags);

/* See contents_find(). The path is raw. */
char *object_find_file(const struct model *model, uint32_t object,
		       enum contents want, bool offline, GError **error);

#endif
