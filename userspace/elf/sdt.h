/* SPDX-License-Identifier: GPL-2.0 */
/* The statically defined probes (SDT, or USDT) that a file's notes describe. */
#ifndef ELF_SDT_H
#define ELF_SDT_H

#include "elf/image.h"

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
