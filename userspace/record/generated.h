/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Kernel code that was generated at run time, such as BPF programs. Its addresses are
 * reused within milliseconds, so a sample brings the names. Each function then gets an
 * address of its own, outside the kernel's, that means the same at any time.
 */
#ifndef RECORD_GENERATED_H
#define RECORD_GENERATED_H

#include <glib.h>
#include <linux/sprof.h>
#include <stdbool.h>
#include <stdint.h>

struct kernel_function;

struct generated {
	GHashTable *by_name;
	GHashTable *by_number;
	uint32_t last_number;
};

void generated_init(struct generated *generated);
void generated_deinit(struct generated *generated);

/* Gives those addresses to the frames that @sample names. False if it is malformed. */
bool generated_relocate(struct generated *generated,
			struct sprof_sample *sample);

/* The names last until the next sample is relocated. */
bool generated_find(const struct generated *generated, uint64_t address,
		    struct kernel_function *function);

#endif
