/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The recorder's clock. It ticks each time the file is flushed, and ages and timeouts
 * are counted in ticks, so nothing expires while the recorder itself is held up.
 */
#ifndef RECORD_CLOCK_H
#define RECORD_CLOCK_H

#include <stdint.h>

#define TICKS_PER_S 2

/* Only pipeline_tick() advances it. */
extern uint64_t clock_ticks;

#endif
