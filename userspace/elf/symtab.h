/* SPDX-License-Identifier: GPL-2.0 */
/* An ELF symbol table, as the file has it. */
#ifndef ELF_SYMTAB_H
#define ELF_SYMTAB_H

#include "elf/image.h"

struct symtab {
	Elf_Data *symbols; /* NULL if there is none; for gelf_getsym() */
	struct cursor strings;
};

/* From the section of this @type. */
struct symtab symtab_of(Elf *elf, uint32_t type);

struct symtab symtab_full(const struct image *image);

/* Found through the dynamic section if there are no section headers. */
struct symtab symtab_dynamic(const struct image *image);

/*
 * MiniDebugInfo: a packed ELF file inside this one, with the functions that are
 * not exported. NULL if there is none. Free *@bytes after elf_end().
 */
Elf *symtab_open_mini(const struct image *image, char **bytes);

/* "" if it has none. */
const char *symtab_name(const struct symtab *symtab, const GElf_Sym *symbol);

#endif
