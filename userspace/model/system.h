/* SPDX-License-Identifier: GPL-2.0 */
/* Tells the user's own code from what comes with the system or the compiler. */
#ifndef MODEL_SYSTEM_H
#define MODEL_SYSTEM_H

#include "model/model.h"

/*
 * By object: whether it is the kernel, a shared library of the system, or no
 * code at all. A program is the user's own wherever it is. The caller frees it.
 */
bool *system_objects(const struct model *model);

bool system_has_source(const char *path);

#endif
