/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The layout of an ELF file. Its bytes are read, never mapped, so a file that
 * shrinks meanwhile cannot raise SIGBUS. What is read lasts as long as the Elf.
 */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include <gelf.h>

#include "base/cursor.h"
#include "elf/digest.h"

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
	GArray *segments; /* struct digest_segment */
	GArray *code; /* struct code, by address, never overlapping */
	Elf_Data *dynamic; /* or NULL */
	uint64_t eh_frame_hdr; /* its address, or 0 */
	int64_t opened; /* when, by g_get_monotonic_time() */
	bool has_interpreter;
};

bool image_init(struct image *image, Elf *elf, GError **error);

/* For a debug file: it says where code is, but has no bytes and no segments. */
void image_init_hollow(struct image *image, Elf *elf);
void image_deinit(struct image *image);

/* The section with this name, unless it is missing or has no bytes. */
Elf_Scn *image_section(const struct image *image, const char *name,
		       GElf_Shdr *header);

/* What is loaded at @address, cut short at its segment's end; or NULL. */
Elf_Data *image_data(const struct image *image, uint64_t address, uint64_t size,
		     Elf_Type type);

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

#endif
