/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel holds, to be compared whenever no session is open. */
#ifndef SUPPORT_LEAKS_H
#define SUPPORT_LEAKS_H

#include <stdbool.h>

/* Notes what is held now. The module may be loaded or not, but alike later. */
void leaks_begin(void);

/*
 * Waits for what is freed late, and says what has grown. After a @storm, the rest
 * of the kernel may keep a little of what cannot be told from the module's.
 */
bool leaks_found(bool storm);

#define NO_KMEMLEAK "needs kmemleak, as in make stress KERNELS=debug"

bool kmemleak_is_on(void);
/* The same by kmemleak, which must be on. It takes long. */
bool kmemleak_finds_any(void);

#endif
