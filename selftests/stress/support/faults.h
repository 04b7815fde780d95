/* SPDX-License-Identifier: GPL-2.0 */
/* Two ways to fail the Nth allocation from now. */
#ifndef SUPPORT_FAULTS_H
#define SUPPORT_FAULTS_H

#include <stdbool.h>

struct injector {
	void (*arm)(unsigned int nth);
	bool (*disarm)(void); /* true if something was failed */
};

/*
 * The kernel's: slabs, pages and copies, whoever asks for them, but in this thread
 * alone. NULL if it has none.
 */
const struct injector *kernel_injector(void);

/* kmod/sprof_stingy.c: the module's own calls, anywhere. Reloads the module. */
const struct injector *stingy_injector(void);
/* Of the calls to allocators in the module's file: names those never failed. */
unsigned int stingy_sites_missed(unsigned int *total);

#endif
