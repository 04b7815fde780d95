/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cache of unwind tables. An entry is a digest, whose key only a sandbox can
 * check, and a sandbox is no more trusted than the file that it reads. So entries
 * are kept apart by the owner of the file, which the kernel vouches for: whatever
 * a user's file yields can come back only for files of that user.
 */
#ifndef RECORD_TABLES_H
#define RECORD_TABLES_H

#include <glib.h>

#include "base/cache.h"

void tables_init(struct cache *tables);

/*
 * For digest_rebuild() of the file @fd: empty if there is no entry yet, and NULL
 * if there can be none. Both functions may block on the file's file system.
 */
GBytes *tables_load(const struct cache *tables, int fd);
void tables_store(const struct cache *tables, int fd, GBytes *digest);

#endif
