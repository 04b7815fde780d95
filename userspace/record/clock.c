// SPDX-License-Identifier: GPL-2.0
#include "record/clock.h"

uint64_t clock_ticks;
