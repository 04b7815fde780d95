/* SPDX-License-Identifier: GPL-2.0 */
/* Digests for tests, which have no use for going on without one. */
#ifndef SUPPORT_DIGESTS_H
#define SUPPORT_DIGESTS_H

#include "digest/digest.h"

/* Each exits with the reason if it fails. The caller frees the bytes. */
GBytes *digest_of_path(struct digest *digest, const char *path);
GBytes *digest_of_vdso(struct digest *digest);

#endif
