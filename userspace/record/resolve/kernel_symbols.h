/* SPDX-License-Identifier: GPL-2.0 */
/* Names for kernel addresses, as they were when a sample was taken. */
#ifndef RECORD_RESOLVE_KERNEL_SYMBOLS_H
#define RECORD_RESOLVE_KERNEL_SYMBOLS_H

#include "format/writer.h"
#include "record/capture/capture.h"
#include "record/resolve/bpf_symbols.h"

/* All that the recorder remembers of an address, so that it is all dropped together. */
struct kernel_address {
	struct kernel_function function; /* with no name if none holds it */

	/* Others derive these when they first need them. Each is 0 until then. */
	uint32_t frame_rows[2]; /* in this segment: as a leaf, and as a caller */
	uint32_t frame_class; /* see cause.h */
	int8_t tracing; /* see probe_frames.h; 1 or -1 */
};

struct kernel *kernel_create(struct capture *capture);
void kernel_destroy(struct kernel *kernel);

void kernel_add_module(struct kernel *kernel,
		       const struct sprof_kmod_record *record);

/* Before any look-up of its frames, which this may change. False if it is malformed. */
bool kernel_add_sample(struct kernel *kernel, struct sprof_sample *sample);

/* Never NULL, and valid until the next call. */
struct kernel_address *kernel_look_up(struct kernel *kernel, uint64_t address,
				      uint64_t time);

/* Whether no module has come or gone since @time. */
bool kernel_is_current(const struct kernel *kernel, uint64_t time);

void kernel_next_segment(struct kernel *kernel);

/* In hex, or ""; the caller frees it. */
char *kernel_build_id(const char *module);
/* Likewise, of the kernel that was sampled, which may not be the running one. */
char *kernel_sampled_build_id(struct kernel *kernel, const char *module);

/* Returns the number of a new row for @module, or with "" for the kernel. */
uint32_t kernel_add_object(struct prof_writer *writer, const char *module,
			   const char *build_id);

/* Lower-case hex; the caller frees it. */
char *format_build_id(const uint8_t *id, size_t size);

#endif
