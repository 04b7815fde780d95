/* SPDX-License-Identifier: GPL-2.0 */
/* What the perf back end looks up in the symbols that the kernel had at the start. */
#ifndef RECORD_PERF_KERNEL_NAMES_H
#define RECORD_PERF_KERNEL_NAMES_H

#include "elf/kallsyms.h"
#include "record/perf/decoder_types.h"

/* Fills in @ksym for its address. False if no function is known there. */
bool kernel_names_find(const struct kallsyms *kallsyms,
		       struct sprof_ksym *ksym);

/* Sets @config->softirqs, if the function is there. */
void kernel_names_find_softirqs(const struct kallsyms *kallsyms,
				struct decoder_config *config);

#endif
