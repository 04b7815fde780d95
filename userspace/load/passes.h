/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The passes that complete a model after it is loaded, and before anything is
 * selected. request_load() runs them, in the order in which they stand here.
 */
#ifndef LOAD_PASSES_H
#define LOAD_PASSES_H

#include "debuginfo/symbols.h"
#include "model/builder.h"
#include "query/filter.h"

/*
 * Names the frames that were recorded without a name, from the symbol tables of
 * debug files. @filter says what is worth asking a server for.
 */
void symbolize_model(struct model *model, const struct filter *filter);

/*
 * For a model that grows: the frames from @first on, with no server. Root, who
 * gets here through "profile top", opens only what is in the model's @binaries or the system's.
 */
void symbolize_frames(struct model *model, uint32_t first);

/* From its start address to the number of each named function of @object. */
GHashTable *symbolize_index(const struct model *model, uint32_t object);

/* Adds a function that was found in the file of @object; returns its number. */
uint32_t symbolize_add(struct builder *builder, uint32_t object,
		       const struct recorded_function *found);

/*
 * Gives each wait of the cause "lock" its kind (see model/waits.h), calls join_retries(),
 * and renames the markers of the waits to match.
 */
void explain_waits(struct model *model);

/* Gives repeated timeouts at one stack to the wake-up that finally ends them. */
void join_retries(struct model *model);

/*
 * Takes the interpreter's own frames out of every stack that has interpreted ones, so that
 * their time goes to the line that was running. explain_waits() needs them, and comes first.
 */
void fold_interpreters(struct model *model);

/*
 * Reads debug information for static functions whose symbols and files' names are alike,
 * so that views with and without inlined calls tell them apart in the same way.
 */
void locate_static_functions(struct model *model);

/*
 * Gives each inlined call a frame, of a MODEL_FUNCTION_INLINED function, in the
 * stacks of the threads that @filter takes. The frame has the address and flags
 * of the real one. Call it once.
 */
void expand_inlined_calls(struct model *model, const struct filter *filter);

/*
 * Unmarks the functions whose other symbols are only aliases, where debug
 * information is at hand to show that.
 */
void drop_aliases(struct model *model);

enum naming_mode {
	NAMING_SUMMED,
	NAMING_COMPARED, /* the files are compared, so names may recur across them */
	NAMING_LIVE, /* samples come and go, so only objects are scopes */
};

/*
 * Gives distinct functions distinct names. A name gains only what it takes to tell
 * it from others in its scopes (see load/scopes.h), in this order:
 *
 *	parse(int)		parameters
 *	helper (a.c)		the file, or the line, of a static function
 *	helper (0x1130)		its address, or in the kernel its size
 *	init (libfoo.so)	its object
 *
 * Code that several functions share is "crc or hash (folded)". A function is
 * called the same in every build that is loaded, so that builds can be compared.
 * Call it again when the model has gained functions.
 */
void disambiguate_names(struct model *model, enum naming_mode mode);

/*
 * Makes the functions of one name, in all builds of one path, one function to
 * model_common(). A fleet runs several kernels and libcs, and their rows would
 * each be too small to see. Frames keep their own functions, for lines and code.
 * Only a sum of recordings is treated so, and no function that disambiguate_names(),
 * which must come first, could tell from another only by its address.
 * Generated code always is, since each process has an object of its own for it.
 */
void unify_builds(struct model *model);

#endif
