// SPDX-License-Identifier: GPL-2.0
#include "lock.h"

DEFINE_PER_CPU(bool, sprof_probing);
