/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cache of binaries that an analysis would not find. A copy is named for its
 * content, and a profile's ticket is an alias of it. Root owns it, and the only
 * other reader is the user who ran the file, if that user could read it.
 */
#ifndef RECORD_COPIES_H
#define RECORD_COPIES_H

#include <linux/sprof.h>

#include "base/cache.h"

bool copies_init(struct cache *copies);

/* Blocks on the file, and changes the user: call it in a process of its own. */
bool copies_keep(const struct cache *copies, int path_fd,
		 const struct sprof_object_record *file, const char *ticket);

#endif
