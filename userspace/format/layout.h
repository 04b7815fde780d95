/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The bytes of a profile, as Documentation/reference/interfaces.md describes
 * them: what the reader and the writer must agree on.
 */
#ifndef FORMAT_LAYOUT_H
#define FORMAT_LAYOUT_H

#include <stddef.h>
#include <zlib.h>

#include "format/schema.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "headers are stored as they lie in memory");

#define PROF_MAGIC "\x89SPROF\r\n"
#define PROF_VERSION 1
#define PROF_SYNC "\xf5spc"

#define PROF_MAX_CHUNK (16U << 20) /* bytes of payload, packed or not */
#define PROF_MAX_BLOCK_ROWS 4096
#define PROF_MAX_STRING 65535

/* For a field that is set from a string, and has no room for its NUL. */
#if __has_attribute(nonstring)
#define UNTERMINATED __attribute__((nonstring))
#else
#define UNTERMINATED
#endif

struct prof_file_header {
	char magic[8] UNTERMINATED;
	uint32_t version;
	uint32_t crc;
};

enum prof_chunk_type {
	PROF_CHUNK_DESCRIPTION = 1,
	PROF_CHUNK_ROWS,
};

struct prof_chunk_header {
	char sync[4] UNTERMINATED;
	uint32_t type;
	uint64_t recording; /* random; with @segment, the scope of row numbers */
	uint32_t segment;
	uint32_t sequence; /* within the segment, from 0 */
	uint32_t size;
	uint32_t packed_size;
	uint32_t packed_crc;
	uint32_t crc;
};

_Static_assert(sizeof(struct prof_file_header) == 16, "no padding");
_Static_assert(sizeof(struct prof_chunk_header) == 40, "no padding");

/* What the last member of either header must hold. */
#define prof_header_crc(header) \
	crc32(0, (const void *)(header), sizeof(*(header)) - sizeof(uint32_t))

/* A row refers only to earlier tables, or to earlier rows of its own. */
enum prof_table_id {
	PROF_TABLE_OBJECT = 1,
	PROF_TABLE_FUNCTION,
	PROF_TABLE_FRAME,
	PROF_TABLE_STACK,
	PROF_TABLE_THREAD,
	PROF_TABLE_SAMPLE,
	PROF_TABLE_TALLY,
	PROF_TABLE_NOTE,
	PROF_TABLE_CODE,
	PROF_TABLE_COVERED,
	PROF_TABLE_BASIC_BLOCK,
	PROF_TABLE_INSTRUCTION,
	PROF_TABLE_BIRTH,
	PROF_TABLE_LIMIT,
};

enum prof_coding {
	PROF_CODING_PLAIN,
	PROF_CODING_DELTA, /* from the row before, zigzag */
	PROF_CODING_BACK, /* the row's own number less the value */
	PROF_CODING_STRING,
};

/* A member of a row's structure. Its index in the table is its ID in files. */
struct prof_column {
	uint8_t offset;
	uint8_t size;
	uint8_t coding; /* the writer's choice; files name their own */
	uint8_t target; /* the table whose rows it numbers, or 0 */
};

struct prof_table {
	const struct prof_column *columns;
	unsigned int nr_columns;
	unsigned int row_size;
};

extern const struct prof_table prof_tables[PROF_TABLE_LIMIT];

#endif
