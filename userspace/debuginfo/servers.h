/* SPDX-License-Identifier: GPL-2.0 */
/* Asks the debuginfod servers in $DEBUGINFOD_URLS, through libdw. */
#ifndef DEBUGINFO_SERVERS_H
#define DEBUGINFO_SERVERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Neither is called for a file that the client's own cache answers for. */
struct servers_watcher {
	/* @total is 0 while it is not known, and then so is @done. */
	void (*progress)(const char *path, uint64_t done, uint64_t total);
	void (*end)(const char *path, bool fetched);
};

bool servers_exist(void);

/* For the whole process. */
void servers_watch(const struct servers_watcher *watcher);

/* A descriptor of the binary or of its debug file, or -1. Free *@path. */
int servers_fetch(const char *name, const uint8_t *id, size_t id_size,
		  bool code, char **path);

#endif
