/* SPDX-License-Identifier: GPL-2.0 */
/* An interpreter of DWARF call frame instructions. */
#ifndef DIGEST_CFI_H
#define DIGEST_CFI_H

#include "digest/fde.h"
#include "digest/rows.h"

struct cfi;

/* @machine is EM_X86_64 or EM_AARCH64. Free the result with g_free(). */
struct cfi *cfi_create(struct rows *rows, unsigned int machine);

/* Adds the FDE's rows. The caller says what follows its end. */
void cfi_compile(struct cfi *cfi, const struct fde *fde);

/* Whether the FDE is one that is known to be wrong. */
bool cfi_is_mistaken(unsigned int machine, const struct fde *fde);

/* Whether its first instruction says that there is no return address. */
bool cfi_starts_as_root(const struct fde *fde);

#endif
