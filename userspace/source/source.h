/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where frames are in the source. A binary is opened when a frame in it is first
 * asked about, and only if it is the build that was recorded; each place is
 * looked up once. So ask only about frames that are selected, as marked by
 * selection_frames(). The kernel's frames have lines only on request.
 */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include "query/selection.h"

struct source_file {
	const char *name; /* the last part of @path */
	const char *path;
	const char *raw_path;
	uint32_t object; /* the first that was seen to have code from it */
	bool system; /* a header or library that comes with the compiler */

	/* Its text, which source/listing.c reads on first use. */
	char *contents;
	GArray *lines;
};

/* Lines are unique, and numbered from 1, so that they can label a call tree. */
struct source_line {
	const struct source_file *file;
	uint32_t number;
};

/* A function, real or inlined, and where in it. */
struct source_step {
	const char *raw_symbol; /* read it with source_symbol_name() */
	uint32_t line; /* for source_line(); 0 if unknown */
	uint32_t declared; /* the number of the function's first line, or 0 */
	const char *raw_declared_in; /* the file of that line, or NULL */
};

/* A return address may be the next line's, or the next function's. */
static inline uint64_t source_address(const struct prof_frame *frame)
{
	return frame->address - !!(frame->flags & PROF_FRAME_RETURN);
}

/*
 * The symbol of the call that @steps[@index] was inlined from, or NULL if it is the
 * outermost function's own code. Compilers inline f into its own clone f.part.0.
 */
static inline const char *source_inlined_from(const struct source_step *steps,
					      size_t count, size_t index)
{
	const struct source_step *step = &steps[index];
	const struct source_step *outer = &steps[count - 1];
	bool own = step->declared == outer->declared &&
		   !strcmp(step->raw_symbol, outer->raw_symbol);

	return own ? NULL : step->raw_symbol;
}

/* Gives @model the cache that all else here needs. The loader calls it. */
void source_attach(struct model *model);

/*
 * From now on, look for the files of the kernel and its modules too. Most views
 * do not: they are seldom there, slow to read, and not the user's to change.
 */
void source_include_kernel(struct model *model);

/*
 * The steps of @frame, innermost first, and their number: 0 if there is no debug
 * information. The last is the frame's own function, and the others are calls
 * that were inlined into it. After expand_inlined_calls() those are frames themselves,
 * each with one step. The array lasts until another frame is asked about.
 */
size_t source_chain(const struct model *model, uint32_t frame,
		    const struct source_step **steps);

/* The same for any instruction, sampled or not, by its ELF virtual address. */
size_t source_chain_at(const struct model *model, uint32_t object,
		       uint64_t address, const struct source_step **steps);

/* The same for an address in @function, as a frame of that would give it. */
size_t source_chain_in(const struct model *model, uint32_t function,
		       uint64_t address, const struct source_step **steps);

/* The last step at the start of @function, which is its own; NULL if unknown. */
const struct source_step *source_entry(const struct model *model,
				       uint32_t function);

/* The next such address that may be on another line; UINT64_MAX if none. */
uint64_t source_next_in(const struct model *model, uint32_t function,
			uint64_t address);

/* The line of @frame in its own function, or 0. */
uint32_t source_line_of(const struct model *model, uint32_t frame);

struct source_line source_line(const struct model *model, uint32_t line);

/* Where a function starts that has code on @first, by its steps' @declared. */
uint32_t source_first_line(uint32_t first, uint32_t declared);

/* The shortest end of its path that no other file seen so far has. */
const char *source_file_label(const struct model *model,
			      const struct source_file *file);

/* One more than the highest line so far. */
uint32_t source_line_limit(const struct model *model);

/* Printable and interned; with parameters if an overload has been seen. */
const char *source_symbol_name(const struct model *model, const char *symbol);

/* The plain name of @frame's function, from the source if it had no symbol. */
const char *source_frame_name(const struct model *model, uint32_t frame);

/* Whether the recorded build of @object was found with debug information, or needs none. */
bool source_has_lines(const struct model *model, uint32_t object);

/* The same, but it asks no server, and a failure leads to no warning. */
bool source_peek_lines(const struct model *model, uint32_t object);

/* The lines themselves, or NULL; see debuginfo/lines.h. */
const struct lines *source_lines(const struct model *model, uint32_t object);

/* Why not, or NULL. The caller tells the user, so source_warn() will not. */
const char *source_take_problem(const struct model *model, uint32_t object);

/* When @object was built, at the latest; 0 if that is unknown. */
uint64_t source_built(const struct model *model, uint32_t object);

/* The code of the recorded build, which the model keeps; see debuginfo/objfile.h. */
struct objfile *source_program(const struct model *model, uint32_t object,
			       GError **error);

/*
 * For code whose lines are in the profile, and in no binary. Returns @frame, now on that
 * line; or a copy of it, if it is on another already. @raw_file is interned.
 */
uint32_t source_place_frame(struct model *model, uint32_t frame,
			    const char *raw_file, uint32_t line);

/* Makes @copy stand for one step of @frame; for expand_inlined_calls(). */
void source_narrow(struct model *model, uint32_t copy, uint32_t frame,
		   size_t step);

/* What is known of an object's file. Only source/ looks inside. */
struct source_binary {
	bool tried;
	bool peeked;
	bool stored; /* its lines come from source_place_frame() */
	struct lines *lines;
	char *problem;
	bool stripped; /* @problem is only that it has no debug information */
	bool told; /* the user has heard of @problem */
	struct objfile *program;
	GError *no_program;
	GHashTable *files; /* by the address of the path that @lines gave */
};

/* By object, as far as any was asked about. */
GArray *source_binaries(const struct model *model);

/*
 * By object: whether it is the kernel, a shared library of the system, or no
 * code at all. A program is the user's own wherever it is, unless it
 * is an interpreter whose frames have been folded away. The caller frees it.
 */
bool *system_objects(const struct model *model);

bool system_has_source(const char *path);

#endif
