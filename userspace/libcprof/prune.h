/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LIBCPROF_PRUNE_H
#define LIBCPROF_PRUNE_H

#include <stdint.h>

/*
 * Caps what this user's ended processes have left in @folder, whose names begin
 * with @prefix. Returns how many went, with those that they had removed.
 */
uint64_t cprof_prune(int folder, const char *prefix);

#endif
