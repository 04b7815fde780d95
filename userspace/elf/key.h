/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a cached unwind table is known by. A build ID will not do: anyone can
 * copy one, and patchelf keeps it while it moves things.
 */
#ifndef ELF_KEY_H
#define ELF_KEY_H

#include "elf/functions.h"
#include "elf/gaps.h"

/* A hash of the layout, the FDEs, the functions, and code that has no FDE. */
void key_of_table(uint8_t key[DIGEST_HASH_BYTES], const struct image *image,
		  const struct fdes *fdes, const struct gaps *gaps,
		  const struct functions *functions);

#endif
