/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The two files in which runtimes list their generated code. The parsers are
 * pure functions of untrusted bytes. Each reads one entry at the start of @data
 * and returns its length, or returns 0 if it needs more bytes.
 */
#ifndef RECORD_JIT_PARSE_H
#define RECORD_JIT_PARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Given this many bytes, no parser asks for more. */
#define JIT_MAX_ENTRY (256U << 10)

enum jit_entry_kind {
	JIT_ENTRY_NOTHING, /* valid, but it names no code */
	JIT_ENTRY_CODE,
	JIT_ENTRY_MOVE, /* the code at @from is now at @start */
	JIT_ENTRY_LINES, /* of the next code; see record/jit/jitdump_lines.h */
	JIT_ENTRY_BAD,
	JIT_ENTRY_FATAL, /* there is no telling where the next one begins */
};

struct jit_entry {
	enum jit_entry_kind kind;
	uint64_t start;
	uint64_t size;
	uint64_t from;
	uint64_t time; /* CLOCK_MONOTONIC, or 0 if it is not known */
	const char *name; /* within the bytes; it has no NUL, nor one after it */
	size_t name_length;
	const void *lines; /* within the bytes too */
	size_t lines_size;
};

/* What earlier bytes mean for later ones. All zero at the start of a file. */
struct jit_parser {
	bool begun;
	bool timed;
	bool v8;
	bool in_long_line;
	bool at_end; /* the caller's: no more bytes will come */
};

typedef size_t jit_parse_fn(struct jit_parser *parser, const char *data,
			    size_t size, struct jit_entry *entry);

/* Lines of "START SIZE NAME", with the numbers in hexadecimal. */
jit_parse_fn jit_parse_map;

/* The length may exceed @size, since the machine code itself is not needed. */
jit_parse_fn jit_parse_dump;

#endif
