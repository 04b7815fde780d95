/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_LOAD_H
#define MODEL_LOAD_H

#include "model/model.h"

/*
 * The sum of the files in the NULL-terminated @paths. A cut or damaged file
 * gives what is intact, and a line in the model's warnings.
 */
struct model *model_load(char *const *paths, GError **error);

#endif
