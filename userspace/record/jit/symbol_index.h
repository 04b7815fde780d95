/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An index of one growing map or jitdump. Each byte is parsed once, and names
 * stay in the file until they are asked for. Times are the module's.
 */
#ifndef RECORD_JIT_SYMBOL_INDEX_H
#define RECORD_JIT_SYMBOL_INDEX_H

#include "base/error.h"
#include "format/schema.h"

enum jit_format {
	JIT_MAP,
	JIT_DUMP,
	JIT_NR_FORMATS,
	JIT_ROWS = JIT_NR_FORMATS, /* no file, but jit_index_add() */
};

/* Which code has been at @address since @time? */
struct jit_question {
	uint64_t address;
	uint64_t time;
	uint64_t segment; /* an item is reported only once in each */
};

/* The interval in which the new entries of a file were written. */
struct jit_times {
	uint64_t born; /* of the process */
	uint64_t since; /* the previous read, or 0 */
	uint64_t settled; /* the latest write */
	int64_t offset; /* by how much the process's clock is ahead */
};

/* Reports a symbol. @code is valid only during the call, and its PID is not set. */
typedef void jit_tell_fn(void *context, const struct prof_code *code);

/* Reports that the index holds @count more items or addresses. False makes it fail. */
typedef bool jit_grow_fn(void *context, uint32_t count);

struct jit_index;

/* @grow may be NULL. */
struct jit_index *jit_index_create(enum jit_format format, jit_tell_fn *tell,
				   jit_grow_fn *grow, void *context);
void jit_index_destroy(struct jit_index *index);

/* Takes @fd in place of any earlier file. @stale bytes are another process's. */
void jit_index_open(struct jit_index *index, int fd, uint64_t stale);

/*
 * Reads on to @size, or afresh if the file has been rewritten, and tells what is
 * new at every address ever asked about. With @last, no more will be written.
 */
bool jit_index_read(struct jit_index *index, uint64_t size,
		    const struct jit_times *times, bool last, GError **error);

/* Adds struct prof_code @rows, and tells what is new likewise. */
bool jit_index_add(struct jit_index *index, const GArray *rows, GError **error);

/* After the last read: copies the names into memory, and closes the file. */
bool jit_index_close(struct jit_index *index, GError **error);

bool jit_index_ask(struct jit_index *index, const struct jit_question *question,
		   GError **error);

/* Whether the file is empty, or is V8's and ends amid a record: the rest was in a buffer. */
bool jit_index_lags(const struct jit_index *index);

/* Describes what was skipped, or is NULL if nothing was. The caller frees it. */
char *jit_index_remarks(const struct jit_index *index);

#endif
