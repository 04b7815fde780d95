/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opens the files of a model's objects; see search_build() for @places. Errors
 * are printable, and end in a remedy where there is one.
 */
#ifndef MODEL_RECORDED_H
#define MODEL_RECORDED_H

#include "model/model.h"

struct lines *recorded_lines(const struct model *model, uint32_t object,
			     char *const *places, GError **error);
struct program *recorded_program(const struct model *model, uint32_t object,
				 char *const *places, GError **error);

#endif
