/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A digest is all that the recorder needs from one ELF file, as flat bytes:
 * identity, layout, functions and the unwind table. A sandboxed helper builds
 * it, so the side that parses it trusts it no more than the file.
 */
#ifndef ELF_DIGEST_H
#define ELF_DIGEST_H

#include <sprof/unwind.h>
#include <stdint.h>

#include "base/error.h"

#define DIGEST_HASH_BYTES 16
#define DIGEST_MAX_BUILD_ID 64 /* a longer one counts as none */
#define DIGEST_MAX_SEGMENTS 4096
#define DIGEST_MAX_ROWS (1U << 24)
#define DIGEST_MAX_RULES 65535U

struct digest_segment {
	uint64_t offset;
	uint64_t address;
	uint64_t size;
};

struct digest_function {
	uint64_t start; /* ELF virtual address */
	uint32_t size;
	uint32_t name; /* index into @names; 0, the empty string, if unnamed */
	uint32_t file; /* these two likewise; see struct prof_function */
	uint32_t folded;
};

/* Where the rows come from. */
enum digest_source {
	DIGEST_DESCRIBED, /* unwind data, for all the code or nearly */
	DIGEST_INFERRED, /* the instructions, for 5% of it or more */
	DIGEST_UNFINISHED, /* likewise, but inference stopped at a limit */
};

/* Points into the bytes that it was parsed from. */
struct digest {
	const uint8_t *build_id;
	uint32_t build_id_size; /* 0 if it has none */
	bool has_symtab; /* more than the exported names */
	enum digest_source source;
	uint32_t rows_crc; /* to find equal @rows by */
	bool worth_caching; /* @rows are many, and were compiled just now */
	struct sprof_rows rows;
	const struct digest_segment *segments;
	uint32_t nr_segments;
	const struct digest_function *functions; /* sorted, never overlapping */
	uint32_t nr_functions;
	const char *names; /* as the file spells them: not demangled */
};

/* None of these opens another file or descriptor. */
GBytes *digest_build(int fd, GError **error);
GBytes *digest_build_from_memory(void *image, size_t size, GError **error);

/*
 * Takes the table from @earlier, if that is a digest made by this function from
 * the same unwind data and layout. It may be any bytes at all, or none.
 */
GBytes *digest_rebuild(int fd, GBytes *earlier, GError **error);

/* Checks every bound and the table. @data must be aligned to 8 bytes. */
bool digest_parse(struct digest *digest, const void *data, size_t size,
		  GError **error);

/* False if no loaded segment holds the file offset. */
bool digest_address(const struct digest *digest, uint64_t offset,
		    uint64_t *address);

/* The function that really covers @address, or NULL; never a neighbour. */
const struct digest_function *digest_function(const struct digest *digest,
					      uint64_t address);

#endif
