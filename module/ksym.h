/* SPDX-License-Identifier: GPL-2.0 */
/* Names for kernel addresses, those of modules that come and go included. */
#ifndef SPROF_KSYM_H
#define SPROF_KSYM_H

#include <linux/notifier.h>

#include "notes.h"

int sprof_ksym_lookup(struct sprof_ksym *ksym);

/* Sends SPROF_RECORD_KMOD for as long as it is initialised. */
struct sprof_kmod_watch {
	struct notifier_block notifier;
	struct sprof_notes *notes;
};

int sprof_kmod_watch_init(struct sprof_kmod_watch *watch,
			  struct sprof_notes *notes);
void sprof_kmod_watch_deinit(struct sprof_kmod_watch *watch);

#endif
