/* SPDX-License-Identifier: GPL-2.0 */
/* Names for kernel addresses, those of modules that come and go included. */
#ifndef SPROF_KSYM_H
#define SPROF_KSYM_H

#include <linux/kallsyms.h>
#include <linux/notifier.h>
#include <linux/sizes.h>

#include "sideband.h"

int sprof_ksym_lookup(struct sprof_ksym *ksym);

/* Modules lie within 2 GiB of the kernel, on either side. */
#define SPROF_TEXT_PAGES ((unsigned long)(SZ_4G >> PAGE_SHIFT))

/* Sends SPROF_RECORD_KMOD for as long as it is initialised. */
struct sprof_kmod_watch {
	struct notifier_block notifier;
	struct sprof_sideband *sideband;
	/* Pages that were seen to hold the kernel's code, or a module's. */
	DECLARE_BITMAP(linked, SPROF_TEXT_PAGES);
};

int sprof_kmod_watch_init(struct sprof_kmod_watch *watch,
			  struct sprof_sideband *sideband);
void sprof_kmod_watch_deinit(struct sprof_kmod_watch *watch);

/*
 * Appends the names of BPF and other generated code to @sample, which may grow
 * to @room bytes; see SPROF_SETUP_NAMES. Any context with preemption off. The
 * task must still be in those frames, so that the code cannot be freed.
 */
void sprof_ksym_name_generated(struct sprof_kmod_watch *watch,
			       struct sprof_sample *sample, size_t room,
			       char scratch[KSYM_SYMBOL_LEN]);

#endif
