/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where frames are in the source. A binary is opened when a frame in it is first
 * asked about, and only if it is the build that was recorded; each place is
 * looked up once. So ask only about frames that are selected, as marked by
 * selection_frames(). The kernel's frames have lines only on request.
 */
#ifndef MODEL_SOURCE_H
#define MODEL_SOURCE_H

#include "model/select.h"

struct source_file {
	const char *name; /* the last part of @path */
	const char *path;
	const char *raw_path;
	uint32_t object; /* the first that was seen to have code from it */
	bool system; /* a header or library that comes with the compiler */
};

/* Lines are unique, and numbered from 1, so that they can label a call tree. */
struct source_line {
	const struct source_file *file;
	uint32_t number;
};

/* A function, real or inlined, and where in it. */
struct source_step {
	const char *raw_symbol; /* read it with source_step_name() */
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

/* Only model.c calls these. */
struct source *source_create(void);
void source_destroy(struct source *source);

/* More places to look for binaries: a NULL-terminated list, only lent. */
void source_set_places(struct model *model, char *const *places);

/*
 * From now on, look for the files of the kernel and its modules too. Most views
 * do not: they are seldom there, slow to read, and not the user's to change.
 */
void source_include_kernel(struct model *model);

/*
 * The steps of @frame, innermost first, and their number: 0 if there is no debug
 * information. The last is the frame's own function, and the others are calls
 * that were inlined into it. After model_inline() those are frames themselves,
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
const char *source_step_name(const struct model *model,
			     const struct source_step *step);

/* The plain name of @frame's function, from the source if it had no symbol. */
const char *source_frame_name(const struct model *model, uint32_t frame);

/* Whether the recorded build of @object was found, with debug information. */
bool source_has_lines(const struct model *model, uint32_t object);

/* The lines themselves, or NULL; see elf/lines.h. */
const struct lines *source_lines(const struct model *model, uint32_t object);

/* Why not, or NULL. The caller tells the user, so source_warn() will not. */
const char *source_take_problem(const struct model *model, uint32_t object);

/* When @object was built, at the latest; 0 if that is unknown. */
uint64_t source_built(const struct model *model, uint32_t object);

/* The code of the recorded build, which the model keeps; see elf/program.h. */
struct program *source_program(const struct model *model, uint32_t object,
			       GError **error);

/* Makes @copy stand for one step of @frame; for model_inline(). */
void source_narrow(struct model *model, uint32_t copy, uint32_t frame,
		   size_t step);

/*
 * Warns in the model, once, of each object that was asked about in vain and that
 * matters to @selection. The command does so after every view.
 */
void source_warn(const struct selection *selection);

#endif
