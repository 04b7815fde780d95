/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A digest is all that the recorder needs from one ELF file, as flat bytes:
 * identity, layout, functions and the unwind table. A sandboxed helper builds
 * it, so the side that parses it trusts it no more than the file.
 */
#ifndef DIGEST_DIGEST_H
#define DIGEST_DIGEST_H

#include <sprof/unwind.h>
#include <stdint.h>

#include "base/error.h"
#include "elf/image.h"

#define DIGEST_MAX_ROWS (1U << 24)
#define DIGEST_MAX_RULES 65535U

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

enum digest_support {
	DIGEST_SUPPORTED,
	DIGEST_OTHER_VERSION,
	DIGEST_OTHER_LAYOUT, /* a known version, built so that its structures differ */
};

/* The kinds of CPython's tables of lines, for sprof_layout.format. */
enum digest_lines {
	DIGEST_LINES_LNOTAB = 1,
	DIGEST_LINES_RANGES,
	DIGEST_LINES_LOCATIONS,
};

struct digest_range {
	uint32_t offset; /* in the file */
	uint32_t size;
};

#define DIGEST_MINOR(version) ((version) >> 16 & 0xff)

/* What is known of a file that is CPython, or has it linked in. */
struct digest_interpreter {
	struct sprof_layout layout;
	uint32_t version; /* as PY_VERSION_HEX; 0 if it is too old to say */
	uint32_t support; /* enum digest_support; the rest is set only if it is supported */
	struct digest_range
		loop[2]; /* and its cold part, unless it marks its runs */
};

/* Whether each call of its loop leaves something on the native stack to find it by. */
static inline bool
digest_marks_runs(const struct digest_interpreter *interpreter)
{
	return interpreter->layout.cframe.previous ||
	       interpreter->layout.frame.shim;
}

/* Points into the bytes that it was parsed from. */
struct digest {
	const uint8_t *build_id;
	uint32_t build_id_size; /* 0 if it has none */
	bool has_symtab; /* more than the exported names */
	enum digest_source source;
	uint32_t rows_crc; /* to find equal @rows by */
	struct sprof_rows rows;
	const struct elf_segment *segments;
	uint32_t nr_segments;
	const struct digest_function *functions; /* sorted, never overlapping */
	uint32_t nr_functions;
	const char *names; /* as the file spells them: not demangled */
	uint32_t names_size;
	const struct digest_interpreter *interpreter; /* or NULL */
};

/* In build.c. None opens another file or descriptor. */
GBytes *digest_build(int fd, GError **error);
/*
 * The same, but for an interpreter that sprof supports it returns at once, with a digest
 * that says only that. The rest takes longer than a short script runs.
 */
GBytes *digest_build_early(int fd, GError **error);
GBytes *digest_build_from_memory(void *image, size_t size, GError **error);

static inline bool digest_is_early(const struct digest *digest)
{
	return digest->interpreter && !digest->nr_segments;
}

/* The inverse of digest_parse(). It computes @rows_crc itself. */
GBytes *digest_pack(const struct digest *digest);

/* Checks every bound and the table. @data must be aligned to 8 bytes. */
bool digest_parse(struct digest *digest, const void *data, size_t size,
		  GError **error);

/* False if no loaded segment holds the file offset. */
bool digest_address(const struct digest *digest, uint64_t offset,
		    uint64_t *address);

/* The function that really covers @address, or NULL; never a neighbour. */
const struct digest_function *
digest_function_in(const struct digest_function *all, size_t count,
		   uint64_t address);

static inline const struct digest_function *
digest_function(const struct digest *digest, uint64_t address)
{
	return digest_function_in(digest->functions, digest->nr_functions,
				  address);
}

#endif
