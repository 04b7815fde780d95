/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BASE_TIMENS_H
#define BASE_TIMENS_H

#include <stdint.h>

/*
 * By how many nanoseconds CLOCK_MONOTONIC is ahead of the initial time
 * namespace's. Strictly, that holds of the caller's next child, whose namespace
 * differs from the caller's after unshare().
 */
int64_t timens_offset(void);

#endif
