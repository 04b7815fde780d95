/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The layout of an ELF file. Its bytes are read, never mapped, so a file that
 * shrinks meanwhile cannot raise SIGBUS. What is read lasts as long as the Elf.
 */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include <gelf.h>

#include "base/cursor.h"
#include "base/error.h"

#define ELF_MAX_BUILD_ID 64 /* a longer one counts as none */
#define ELF_MAX_SEGMENTS 4096

struct elf_segment {
	uint64_t offset;
	uint64_t address;
	uint64_t size;
};

/* A section of instructions or, with no section headers, such a segment. */
struct code {
	uint64_t start;
	uint64_t end;
	uint64_t offset;
	const char *name; /* "" for a segment */
};

struct image {
	Elf *elf;
	GElf_Ehdr header;
	GArray *segments; /* struct elf_segment */
	GArray *code; /* struct code, by address, never overlapping */
	Elf_Data *dynamic; /* or NULL */
	uint64_t eh_frame_hdr; /* its address, or 0 */
	int64_t opened; /* when, by g_get_monotonic_time() */
	bool has_interpreter;
};

bool image_init(struct image *image, Elf *elf, GError **error);

/* For a debug file: it says where code is, but has no bytes and no segments. */
void image_init_debug_file(struct image *image, Elf *elf);
void image_deinit(struct image *image);

/* Sets @header, a GElf_Shdr, for each @section. */
#define for_each_section(section, header, elf) \
	for (Elf_Scn *section = NULL;          \
	     (section = elf_next_section(elf, section, &(header)));)

Elf_Scn *elf_next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header);

/* The section with this name, unless it is missing or has no bytes. */
Elf_Scn *image_section(const struct image *image, const char *name,
		       GElf_Shdr *header);

/* What is loaded at @address, cut short at its segment's end; or NULL. */
Elf_Data *image_data(const struct image *image, uint64_t address, uint64_t size,
		     Elf_Type type);

/* The file offset of @address, or 0 if no segment holds it. */
uint64_t image_offset(const struct image *image, uint64_t address);

/* Empty for NULL. */
struct cursor image_cursor(const Elf_Data *data);

static inline struct cursor image_bytes(const struct image *image,
					uint64_t address, uint64_t size)
{
	return image_cursor(image_data(image, address, size, ELF_T_BYTE));
}

/* The value of a DT_* entry, or 0. */
uint64_t image_dynamic(const struct image *image, int64_t tag);

/* The code that holds @address, or NULL. */
const struct code *image_code_at(const struct image *image, uint64_t address);

/* symtab.c. An ELF symbol table, as the file has it. */

struct symtab {
	Elf_Data *symbols; /* NULL if there is none; for gelf_getsym() */
	struct cursor strings;
};

/* From the section of this @type. */
struct symtab symtab_of(Elf *elf, uint32_t type);

/* Found through the dynamic section if there are no section headers. */
struct symtab symtab_dynamic(const struct image *image);

/*
 * MiniDebugInfo: a packed ELF file inside this one, with the functions that are
 * not exported. NULL if there is none. Free *@bytes after elf_end().
 */
Elf *symtab_open_mini(const struct image *image, char **bytes);

/* "" if it has none. */
const char *symtab_name(const struct symtab *symtab, const GElf_Sym *symbol);

/* sdt.c. The statically defined probes (SDT, or USDT) that a file's notes describe. */

/* A probe has a site for each place where it is written, or was inlined. */
struct sdt_site {
	const char *provider; /* the strings last as long as the Elf */
	const char *name;
	const char *arguments;
	uint64_t address;
	uint64_t offset; /* of that instruction in the file */

	/* The counter by which the program tells that it is probed, or 0. */
	uint64_t semaphore;
	uint64_t semaphore_offset; /* 0 if the file does not hold it */
};

/*
 * Of struct sdt_site, in the order of the notes; NULL if one is malformed. Notes
 * for code that the linker discarded are left out.
 */
GArray *sdt_sites(const struct image *image, GError **error);

#endif
