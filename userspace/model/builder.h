/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adds rows to a model's dictionaries, each once, and returns their numbers.
 * Strings given here are raw, except a host's name. Adding may move the
 * dictionary's rows.
 */
#ifndef MODEL_BUILDER_H
#define MODEL_BUILDER_H

#include "format/pairs.h"
#include "model/model.h"

/* A number remembered for each pair. */
struct builder_memo {
	struct builder_entry *entries; /* by open addressing */
	uint32_t count;
	uint32_t mask;
};

struct builder {
	struct model *model;
	GHashTable *known; /* objects, functions and threads, by a key in text */
	struct pairs halves; /* packs the parts of a frame's key into 32 bits */
	struct builder_memo frames;
	struct builder_memo pushes;
	struct builder_memo grafts;
	GArray *path;
};

void builder_init(struct builder *builder, struct model *model);
void builder_deinit(struct builder *builder);

/* Appends @row to @dictionary, unless @key, which this takes over, is known. */
uint32_t builder_intern(struct builder *builder, GArray *dictionary,
			const void *row, char *key);

uint32_t builder_object(struct builder *builder, const struct prof_object *row);
/* An object for code that is in no file, such as "[jit]". */
uint32_t builder_pseudo_object(struct builder *builder, const char *name,
			       uint32_t flags, uint32_t pid);
uint32_t builder_function(struct builder *builder,
			  enum model_function_kind kind,
			  const struct prof_function *row);
/* As in struct prof_function. What is NULL or empty changes nothing. */
void builder_add_details(struct builder *builder, uint32_t number,
			 const char *file, const char *folded);
/* @declared_in is printable and interned, or NULL. */
uint32_t builder_inlined(struct builder *builder, uint32_t object,
			 const char *symbol, const char *declared_in,
			 uint32_t declared);
uint32_t builder_frame(struct builder *builder, uint32_t function,
		       uint64_t address, uint32_t flags);
/* The process_id that the threads of this process have, or will have. */
uint32_t builder_process(struct builder *builder, uint32_t pid, uint64_t born,
			 const char *host);
uint32_t builder_thread(struct builder *builder, const struct prof_thread *row,
			const char *host);

/* A frame that is no code, only a name. */
uint32_t builder_marker(struct builder *builder, const char *name);

/* "[wait:@name]". A later builder of the same model gives the same frame. */
uint32_t builder_wait_marker(struct builder *builder, const char *name);

/* The stack of @frame called from @parent. */
uint32_t builder_push(struct builder *builder, uint32_t parent, uint32_t frame);

/* @stack with @frame put in just below @ancestor, which is 0 for a new root. */
uint32_t builder_insert(struct builder *builder, uint32_t stack,
			uint32_t ancestor, uint32_t frame);

#endif
