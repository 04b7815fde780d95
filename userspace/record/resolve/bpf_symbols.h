/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kernel code that was generated at run time, such as BPF programs. Its addresses are
 * reused within milliseconds, so a sample brings the names. Each function then gets an
 * address of its own, outside the kernel's, that means the same at any time.
 */
#ifndef RECORD_RESOLVE_BPF_SYMBOLS_H
#define RECORD_RESOLVE_BPF_SYMBOLS_H

#include <glib.h>
#include <linux/sprof.h>

#include "base/cursor.h"

struct kernel_function {
	uint64_t start;
	uint64_t length;
	const char *name;
	const char *module; /* "" outside modules */
};

/* The next of a series, and its name, which the caller frees. NULL if it is malformed. */
char *kernel_take_function(struct cursor *c,
			   const struct sprof_kmod_function **entry);

struct bpf_symbols {
	GHashTable *by_name;
	GHashTable *by_number;
	uint32_t last_number;
};

void bpf_symbols_init(struct bpf_symbols *bpf);
void bpf_symbols_deinit(struct bpf_symbols *bpf);

/* Gives those addresses to the frames that @sample names. False if it is malformed. */
bool bpf_symbols_relocate(struct bpf_symbols *bpf, struct sprof_sample *sample);

/* The names last until the next sample is relocated. */
bool bpf_symbols_find(const struct bpf_symbols *bpf, uint64_t address,
		      struct kernel_function *function);

#endif
