/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIBCPROF_INTERPOSE_H
#define LIBCPROF_INTERPOSE_H

#include "libcprof/system.h"

/* Weak, to give way to a definition that is linked into the same file. */
#define INTERPOSED EXPORTED __attribute__((weak))

/* Finds libc's own functions, since a signal handler could not. */
void cprof_interpose_init(void);

/* As dlsym(), but a failure leaves nothing for the program's dlerror(). */
void *cprof_look_up(void *handle, const char *name);

/* libc's dlclose(), for a handle that is not a library's last. */
int cprof_dlclose_unseen(void *handle);

#endif
