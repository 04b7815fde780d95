/* SPDX-License-Identifier: GPL-2.0 */
/* All that the inference of unwind rules knows of an architecture. */
#ifndef DIGEST_MACHINE_H
#define DIGEST_MACHINE_H

#include <glib.h>
#include <sprof/unwind.h>

#include "base/cursor.h"
#include "elf/effect.h"

struct machine {
	uint8_t sp;
	uint8_t fp;
	uint8_t aux; /* the third register that a rule restores, if any */
	uint8_t link; /* where a call leaves the return address, if in one */
	uint8_t pushed; /* bytes that a call puts on the stack */
	uint32_t scratch; /* registers that a callee may change */
	const uint8_t
		*dwarf; /* each register's number in a rule; NULL if its own */
	const struct sprof_rule *signal_return;
	/* Appends a struct effect for each instruction in @bytes that it knows. */
	void (*decode)(GArray *effects, struct cursor bytes, uint64_t address);
};

/* @type is EM_X86_64 or EM_AARCH64. */
const struct machine *machine_of(unsigned int type);

#endif
