/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIBCPROF_FUNCTIONS_H
#define LIBCPROF_FUNCTIONS_H

#include "libcprof/process.h"

/*
 * The offset in the store of the function at @address, or 0 if there is no room
 * for it. The caller holds the lock.
 */
uint32_t cprof_function_at(struct process *process, uintptr_t address);

#endif
