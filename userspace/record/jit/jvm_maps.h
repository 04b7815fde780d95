/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A JVM's perf map shows one moment, and the JVM reuses the memory of code that it has
 * freed. This compares each map with the one before, and says what is known of the time
 * between them. Where the two give an address different names, it has none in that time.
 */
#ifndef RECORD_JIT_JVM_MAPS_H
#define RECORD_JIT_JVM_MAPS_H

#include <glib.h>

#include "format/schema.h"

/* All zero at first. */
struct jvm_maps {
	char *text; /* of the latest map */
	GArray *codes; /* struct prof_code, by address, with names in @text */
	uint64_t time;
};

/*
 * Takes @text, the map at @time. Returns the struct prof_code rows that are new, each
 * outranking those before it. Their names last until the next call.
 */
GArray *jvm_maps_add(struct jvm_maps *maps, char *text, size_t size,
		     uint64_t time);
void jvm_maps_deinit(struct jvm_maps *maps);

#endif
