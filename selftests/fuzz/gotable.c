// SPDX-License-Identifier: GPL-2.0
/*
 * A seed: the table of a Go 1.20 program, in miniature, since the least real one
 * takes a megabyte. It has one function of each kind that digest/golang.c knows.
 */
#include <stdint.h>

#define FUNCTIONS 6
#define FUNCTION_BYTES 32
#define NAME_BYTES 24
#define FLAG_SPWRITE 2

struct record {
	uint32_t entry, name, unused[2], depths, more[5];
	uint8_t kind, flags;
};

struct slice {
	const void *address;
	uint64_t length, capacity;
};

/* Each function is: push %rbp; mov %rax,%rsp; ret. */
extern const char text[FUNCTIONS][FUNCTION_BYTES];
asm(".text; .balign 32; text: .rept 6;"
    ".byte 0x55, 0x48, 0x89, 0xc4, 0xc3; .balign 32, 0; .endr");

static const struct {
	uint8_t header[8];
	char names[FUNCTIONS][NAME_BYTES];
	uint8_t values[8];
	struct record records[FUNCTIONS];
	uint32_t index[FUNCTIONS + 1][2];
} table = {
#define RECORD(n, bits)                                            \
	{                                                          \
		.name = (n)*NAME_BYTES, .depths = 1, .flags = bits \
	}
#define INDEX(n)                                                  \
	{                                                         \
		(n) * FUNCTION_BYTES, (n) * sizeof(struct record) \
	}
	{ 0xf1, 0xff, 0xff, 0xff, 0, 0, 1, 8 },
	{ "main.main", "runtime.goexit", "runtime.mcall", "runtime.systemstack",
	  "runtime.asyncPreempt", "runtime.sigreturn" },
	/* Depths of 0, 16 and 0, for 4, 20 and 8 bytes. */
	{ 0, 2, 4, 32, 20, 31, 8, 0 },
	{ RECORD(0, 0), RECORD(1, 0), RECORD(2, FLAG_SPWRITE),
	  RECORD(3, FLAG_SPWRITE), RECORD(4, 0), RECORD(5, 0) },
	{ INDEX(0), INDEX(1), INDEX(2), INDEX(3), INDEX(4), INDEX(5),
	  INDEX(6) },
};

#define SLICE(member, length)                \
	{                                    \
		table.member, length, length \
	}

__attribute__((section(".noptrdata"))) const struct {
	const void *header;
	struct slice names, units, files, values, records, index;
	const void *buckets, *min_pc, *max_pc, *text;
} module = {
	.header = table.header,
	.names = SLICE(names, sizeof(table.names)),
	.values = SLICE(values, sizeof(table.values)),
	.records = SLICE(records, sizeof(table.records)),
	.index = SLICE(index, FUNCTIONS + 1),
	.min_pc = text,
	.max_pc = text + FUNCTIONS,
	.text = text,
};
