/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's memory, through a file that has the form of a core dump. */
#ifndef RECORD_KCOV_KCORE_H
#define RECORD_KCOV_KCORE_H

#include <stdint.h>

#include "base/error.h"

#define KCORE_PATH "/proc/kcore"

struct kcore {
	int fd;
	unsigned int machine; /* EM_X86_64 or EM_AARCH64 */
	GArray *segments; /* GElf_Phdr */
};

/* Close it even after a failure. */
bool kcore_open(struct kcore *kcore, const char *path, GError **error);
void kcore_close(struct kcore *kcore);

/* False unless all of it could be read. Unmapped pages may read as zeros. */
bool kcore_read(const struct kcore *kcore, uint64_t address, void *to,
		size_t size);

#endif
