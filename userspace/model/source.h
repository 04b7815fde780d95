/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where frames are in the source. A binary is opened when a frame in it is first
 * asked about, and only if it is the build that was recorded; each place is
 * looked up once. So ask only about frames that are selected, as marked by
 * selection_frames(). The kernel's frames have no lines.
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
};

/* Only model.c calls these. */
struct source *source_create(void);
void source_destroy(struct source *source);

/* More places to look for binaries: a NULL-terminated list, only lent. */
void source_set_places(struct model *model, char *const *places);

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

/* The line of @frame in its own function, or 0. */
uint32_t source_line_of(const struct model *model, uint32_t frame);

struct source_line source_line(const struct model *model, uint32_t line);

/* The shortest end of its path that no other file seen so far has. */
const char *source_file_label(const struct model *model,
			      const struct source_file *file);

/* One more than the highest line so far. */
uint32_t source_line_limit(const struct model *model);

/* Demangled, printable and interned. */
const char *source_step_name(const struct model *model,
			     const struct source_step *step);

/* The plain name of @frame's function, from the source if it had no symbol. */
const char *source_frame_name(const struct model *model, uint32_t frame);

/* Whether the recorded build of @object was found, with debug information. */
bool source_has_lines(const struct model *model, uint32_t object);

/* Makes @copy stand for one step of @frame; for model_inline(). */
void source_narrow(struct model *model, uint32_t copy, uint32_t frame,
		   size_t step);

/*
 * Adds a warning to the model, once, for each object that was asked about in
 * vain and that matters to @selection. The command does so after every view.
 */
void source_warn(const struct selection *selection);

#endif
