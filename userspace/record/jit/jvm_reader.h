/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a reader that has a JVM asked for its maps, with --jit, and indexes them. */
#ifndef RECORD_JIT_JVM_READER_H
#define RECORD_JIT_JVM_READER_H

#include "record/jit/jvm_maps.h"
#include "record/jit/symbol_index.h"
#include "record/jit/target.h"

struct jvm_reader {
	const struct jit_target *target;
	const char *name; /* of the map */
	struct jit_index *index;
	int attacher; /* the socket of record/jit/jvm_attach.h, or -1 */
	struct jvm_maps maps;
	struct timespec written; /* the latest map */
	uint64_t interval;
	uint64_t asked; /* when the latest request began */
	uint64_t due;
	char *problem; /* why names may be missing, or NULL */
};

/* Takes @index. */
void jvm_reader_init(struct jvm_reader *jvm, const struct jit_target *target,
		     const char *name, struct jit_index *index, int attacher);
void jvm_reader_deinit(struct jvm_reader *jvm);

/* Asks for a map if one is due, or if none has been asked for since @time. That can take seconds. */
bool jvm_reader_update(struct jvm_reader *jvm, uint64_t time, GError **error);

/* The process has ended. Reads the map that it wrote at exit, if any. */
bool jvm_reader_finish(struct jvm_reader *jvm, GError **error);

/* Once this is true, nothing else should read the map. */
static inline bool jvm_reader_has_map(const struct jvm_reader *jvm)
{
	return jvm->maps.codes;
}

#endif
