/* SPDX-License-Identifier: GPL-2.0 */
/* Loads an installed sprof.ko, or says why the kernel will not have it. */
#ifndef RECORD_LOADER_H
#define RECORD_LOADER_H

#include "base/error.h"

/* True once the module is loaded, whoever did it. */
bool loader_load(GError **error);

#endif
