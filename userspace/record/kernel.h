/* SPDX-License-Identifier: GPL-2.0 */
/* Names for kernel addresses, as they were when a sample was taken. */
#ifndef RECORD_KERNEL_H
#define RECORD_KERNEL_H

#include "base/cursor.h"
#include "format/writer.h"
#include "record/device.h"

struct kernel_function {
	uint64_t start;
	uint64_t length;
	const char *name;
	const char *module; /* "" outside modules */
};

struct kernel;

struct kernel *kernel_create(const struct device *device);
void kernel_destroy(struct kernel *kernel);

void kernel_add_module(struct kernel *kernel,
		       const struct sprof_kmod_record *record);

/* Before any look-up of its frames, which this may change. False if it is malformed. */
bool kernel_add_sample(struct kernel *kernel, struct sprof_sample *sample);

/* The next of a series, and its name, which the caller frees. NULL if it is malformed. */
char *kernel_take_function(struct cursor *c,
			   const struct sprof_kmod_function **entry);

/* The names last until the next call. False if no function holds @address. */
bool kernel_find(struct kernel *kernel, uint64_t address, uint64_t time,
		 struct kernel_function *function);

/* In hex, or ""; the caller frees it. */
char *kernel_build_id(const char *module);

/* Returns the number of a new row for @module, or with "" for the kernel. */
uint32_t kernel_add_object(struct prof_writer *writer, const char *module,
			   const char *build_id);

/* Lower-case hex; the caller frees it. */
char *format_build_id(const uint8_t *id, size_t size);

#endif
