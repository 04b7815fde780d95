/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An index of one growing map or jitdump. Each byte is parsed once, and names
 * stay in the file until they are asked for. Times are the module's.
 */
#ifndef JIT_LISTING_H
#define JIT_LISTING_H

#include "base/error.h"
#include "format/schema.h"

enum jit_format {
	JIT_MAP,
	JIT_DUMP,
	JIT_NR_FORMATS
};

/* Which code has been at @address since @time? */
struct jit_question {
	uint64_t address;
	uint64_t time;
	uint64_t segment; /* no row is told twice running for one of these */
};

/* When what is new in a file can have been written. */
struct jit_times {
	uint64_t born; /* of the process */
	uint64_t since; /* the look before this one, or 0 */
	uint64_t settled; /* the latest write */
	int64_t offset; /* by how much the process's clock is ahead */
};

/* @code is lent, and has no process. */
typedef void jit_tell_fn(void *context, const struct prof_code *code);

/* A listing holds @count more pieces of code or addresses. False stops it. */
typedef bool jit_grow_fn(void *context, uint32_t count);

struct jit_listing;

struct jit_listing *jit_listing_create(enum jit_format format,
				       jit_tell_fn *tell, void *context);
void jit_listing_destroy(struct jit_listing *listing);

void jit_listing_on_growth(struct jit_listing *listing, jit_grow_fn *grow);

/* Takes @fd in place of any earlier file. @stale bytes are another process's. */
void jit_listing_open(struct jit_listing *listing, int fd, uint64_t stale);

/*
 * Reads on to @size, or afresh if the file has been rewritten, and tells what is
 * new at every address ever asked about. With @last, no more will be written.
 */
bool jit_listing_read(struct jit_listing *listing, uint64_t size,
		      const struct jit_times *times, bool last, GError **error);

/* After the last read: copies the names into memory, and closes the file. */
bool jit_listing_close(struct jit_listing *listing, GError **error);

bool jit_listing_ask(struct jit_listing *listing,
		     const struct jit_question *question, GError **error);

/* What was passed over, for the caller to free; NULL if nothing was. */
char *jit_listing_remarks(const struct jit_listing *listing);

#endif
