/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes in which code with no file has been sampled. Each has a reader
 * (record/jit/jit_reader.h), whose answers go to the file as they come. No sample waits
 * for them.
 */
#ifndef RECORD_JIT_JIT_SYMBOLS_H
#define RECORD_JIT_JIT_SYMBOLS_H

#include "format/writer.h"
#include "record/capture/capture.h"
#include "record/jit/jit_reader.h"

struct jit_symbols;

/* If a process has already gone, its map is trusted only if @user or root owns it. */
struct jit_symbols *jit_symbols_create(struct prof_writer *writer, uid_t user);
void jit_symbols_destroy(struct jit_symbols *jit);

/* For --jit: JVMs are asked for their maps. @cleaner is as in struct jit_job. */
void jit_symbols_attach(struct jit_symbols *jit, pid_t cleaner);

/* For processes that ran earlier: questions go to @ask, and no reader is started. */
typedef void jit_ask_fn(void *context, const struct sprof_sample *sample,
			uint64_t address);
void jit_symbols_divert(struct jit_symbols *jit, jit_ask_fn *ask,
			void *context);

/* The module's clock has just read @time. In a time namespace, ours differs. */
void jit_symbols_set_clock(struct jit_symbols *jit, uint64_t time);
void jit_symbols_set_origin(struct jit_symbols *jit, uint64_t time);
void jit_symbols_next_segment(struct jit_symbols *jit);

/* The writer is about to leave its file. Each file gets the warnings about it. */
void jit_symbols_end_file(struct jit_symbols *jit);

/* Until it is set to NULL, @writer gets the answers too, counted from @origin. */
void jit_symbols_copy_to(struct jit_symbols *jit, struct prof_writer *writer,
			 uint64_t origin);

/* Returns a fence, which is passed once all that has been asked is answered. */
uint64_t jit_symbols_fence(struct jit_symbols *jit);
bool jit_symbols_passed(const struct jit_symbols *jit, uint64_t fence);

/* Asks for the names of @address in @sample's process: once a segment is enough. */
void jit_symbols_ask(struct jit_symbols *jit, const struct sprof_sample *sample,
		     uint64_t address);

/* For a sample that must wait: its process may be gone by the time it is written. */
void jit_symbols_expect(struct jit_symbols *jit,
			const struct sprof_sample *sample);

void jit_symbols_tick(struct jit_symbols *jit);

/* Every sample so far has been written, so the readers of ended processes may go. */
void jit_symbols_caught_up(struct jit_symbols *jit);

/* Nothing more will be asked. True once all has been answered, or given up. */
bool jit_symbols_finish(struct jit_symbols *jit);

/* The first ones. Each is also a note in the file. */
const GPtrArray *jit_symbols_warnings(const struct jit_symbols *jit);

#endif
