/* SPDX-License-Identifier: GPL-2.0 */
/* Appends a profile to a descriptor, so that every prefix is a valid one. */
#ifndef FORMAT_WRITER_H
#define FORMAT_WRITER_H

#include <jansson.h>

#include "base/error.h"
#include "format/schema.h"

struct prof_writer;

/*
 * Writes the header and begins the first segment. Every segment opens with
 * @description, of which the writer keeps a reference. @fd stays the caller's.
 */
struct prof_writer *prof_writer_create(int fd, json_t *description,
				       GError **error);
void prof_writer_destroy(struct prof_writer *writer);

/* Each appends a row and returns its number; the caller avoids duplicates. */
uint32_t prof_add_object(struct prof_writer *writer,
			 const struct prof_object *object);
uint32_t prof_add_function(struct prof_writer *writer,
			   const struct prof_function *function);
uint32_t prof_add_frame(struct prof_writer *writer,
			const struct prof_frame *frame);
uint32_t prof_add_thread(struct prof_writer *writer,
			 const struct prof_thread *thread);
uint32_t prof_add_covered(struct prof_writer *writer,
			  const struct prof_covered *covered);

/* The stack of @frame called from @parent, added if the segment lacks it. */
uint32_t prof_intern_stack(struct prof_writer *writer, uint32_t parent,
			   uint32_t frame);

void prof_add_sample(struct prof_writer *writer,
		     const struct prof_sample *sample);
void prof_add_tally(struct prof_writer *writer, const struct prof_tally *tally);
void prof_add_birth(struct prof_writer *writer, const struct prof_birth *birth);
void prof_add_note(struct prof_writer *writer, const struct prof_note *note);
void prof_add_code(struct prof_writer *writer, const struct prof_code *code);
void prof_add_basic_block(struct prof_writer *writer,
			  const struct prof_basic_block *block);
void prof_add_instruction(struct prof_writer *writer,
			  const struct prof_instruction *instruction);

/* Counts the calls of prof_writer_next_segment() in this file. */
uint32_t prof_writer_segment(const struct prof_writer *writer);

/* Bytes added since the last flush, before compression. */
size_t prof_writer_pending(const struct prof_writer *writer);
/* Bytes in the file so far. */
uint64_t prof_writer_size(const struct prof_writer *writer);
/* Those of them that are the current segment's. */
uint64_t prof_writer_segment_size(const struct prof_writer *writer);

/*
 * Writes what was added. The error's code is the errno of a failed write; the
 * file is then cut back to its last whole chunk, and the rows are dropped.
 */
bool prof_writer_flush(struct prof_writer *writer, GError **error);

/* Flushes, then forgets every dictionary: row numbers start again from 1. */
bool prof_writer_next_segment(struct prof_writer *writer, GError **error);

/*
 * Straight after that: goes on in another profile, on @fd. If it succeeds, @rest
 * (which may be NULL) is set to a new writer that can add to the old one.
 */
bool prof_writer_next_file(struct prof_writer *writer, int fd,
			   json_t *description, struct prof_writer **rest,
			   GError **error);

#endif
