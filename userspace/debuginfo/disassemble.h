/* SPDX-License-Identifier: GPL-2.0 */
/* A function's instructions as text, for the machine that its file is for. */
#ifndef DEBUGINFO_DISASSEMBLE_H
#define DEBUGINFO_DISASSEMBLE_H

#include "debuginfo/objfile.h"

enum instruction_flow {
	INSTRUCTION_PLAIN,
	INSTRUCTION_JUMP,
	INSTRUCTION_CALL,
};

/* Addresses are as frames have them: in the kernel, offsets into the function. */
struct instruction {
	uint64_t address;
	uint32_t size;
	enum instruction_flow flow;
	char *mnemonic; /* ".byte" if it cannot be decoded */
	char *operands; /* without the target of a direct jump or call */
	bool refers; /* to @target: where it goes, or else what it uses */
	bool within; /* that is in this function */
	struct reference target;
};

/* A struct instruction for each. The error is printable. */
GArray *disassemble(struct objfile *objfile,
		    const struct recorded_function *function, GError **error);

/* For @code that lies at @address and has no file: targets get no names. */
GArray *disassemble_bytes(unsigned int machine, struct cursor code,
			  uint64_t address, GError **error);

#endif
