/* SPDX-License-Identifier: GPL-2.0 */
/* A source of each type, at its highest rate and in the worst places. */
#ifndef SUPPORT_SOURCES_H
#define SUPPORT_SOURCES_H

#include "module/support/session.h"

#define LAST_SOURCE SPROF_SOURCE_COVER
#define MAX_SITES 32

#define for_each_source_type(type) \
	for (uint32_t type = 1; type <= LAST_SOURCE; type++)

struct source {
	struct sprof_source arg;
	struct sprof_site sites[MAX_SITES];
};

/* Looks the places up, which takes a while. Uprobes go on libc's mprotect(). */
void sources_init(void);
/* From now on they go on this file. */
void sources_probe_file(const char *path, uint64_t offset);

const char *source_name(uint32_t type);
bool source_exists(const struct sprof_info *info, uint32_t type);
/* The dice choose the event or the places. */
void source_describe(struct source *source, const struct sprof_info *info,
		     uint32_t type);

/* By name, for the command line. */
const char *any_tracepoint(void);
const char *any_kernel_function(void);
const char *libc_path(void);

#endif
