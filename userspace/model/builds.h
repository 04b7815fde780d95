/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_BUILDS_H
#define MODEL_BUILDS_H

#include "model/model.h"

/*
 * Makes the functions of one name, in all builds of one path, one function to
 * model_common(). A fleet runs several kernels and libcs, and their rows would
 * each be too small to see. Frames keep their own functions, for lines and code.
 * Only a sum of recordings is treated so, and no function that distinct_name(),
 * which must come first, could tell from another only by its address.
 * Generated code always is, since each process has an object of its own for it.
 */
void builds_unite(struct model *model);

#endif
