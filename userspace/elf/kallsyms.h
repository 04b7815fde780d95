/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of the running kernel and its modules. */
#ifndef ELF_KALLSYMS_H
#define ELF_KALLSYMS_H

#include <libelf.h>
#include <stdint.h>

#include "base/error.h"

#define KALLSYMS_PATH "/proc/kallsyms"

struct kallsym {
	uint64_t address;
	const char *name;
	const char *module; /* "" outside modules; equal names are one pointer */
	char type; /* as nm prints it */
};

struct kallsyms {
	GArray *list; /* struct kallsym, by address */
	GStringChunk *strings;
};

/* Fails if the kernel hides the addresses. */
struct kallsyms *kallsyms_read(const char *path, GError **error);
/* The same from a vmlinux, at the addresses that it was linked for. NULL if it has none. */
struct kallsyms *kallsyms_from_elf(Elf *elf);
void kallsyms_destroy(struct kallsyms *kallsyms);

static inline bool kallsym_is_code(const struct kallsym *symbol)
{
	return symbol->type == 't' || symbol->type == 'T' ||
	       symbol->type == 'w' || symbol->type == 'W';
}

/* The first in the kernel proper with this name, or NULL. */
const struct kallsym *kallsyms_find(const struct kallsyms *kallsyms,
				    const char *name);

/* The last at or below @address, or NULL. */
const struct kallsym *kallsyms_at(const struct kallsyms *kallsyms,
				  uint64_t address);

#endif
