/* SPDX-License-Identifier: GPL-2.0 */
/* Names for a perf.data's kernel addresses, only ever from the kernel that was recorded. */
#ifndef RECORD_IMPORT_KERNEL_H
#define RECORD_IMPORT_KERNEL_H

#include <linux/sprof.h>

#include "elf/kallsyms.h"
#include "record/import/origin.h"

struct recorded_kernel {
	struct survey *survey;
	const char *const *places;
	const struct kernel_code *proper; /* or NULL */
	struct build_id id;
	bool is_running; /* this build, though perhaps in another boot */

	/* The symbols are read for the first address. */
	bool looked;
	struct kallsyms *symbols; /* or NULL */
	uint64_t shift; /* from a recorded address to its place in those */
	char *problem; /* why there are none */
	struct kallsyms *running; /* for modules; perhaps @symbols, or NULL */
	bool looked_for_running;
	GHashTable *modules; /* by struct kernel_code: where it is now, or 0 */
	GPtrArray *unnamed_modules;
};

void recorded_kernel_init(struct recorded_kernel *kernel, struct survey *survey,
			  const struct origin *origin,
			  const char *const *places);
void recorded_kernel_deinit(struct recorded_kernel *kernel);

bool recorded_kernel_name(struct recorded_kernel *kernel,
			  struct sprof_ksym *ksym);

/* As kernel_build_id(). */
char *recorded_kernel_build_id(const struct recorded_kernel *kernel,
			       const char *module);

#endif
