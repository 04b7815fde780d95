/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Opens the files of a model's objects; see search_build() for @places. Errors
 * are printable, and end in a remedy where there is one.
 */
#ifndef MODEL_RECORDED_H
#define MODEL_RECORDED_H

#include "elf/survey.h"
#include "model/model.h"

/* Servers are asked unbidden only about objects on this share of the stacks. */
#define RECORDED_FETCH_PERCENT 1

struct lines *recorded_lines(const struct model *model, uint32_t object,
			     char *const *places, bool offline, GError **error);
struct program *recorded_program(const struct model *model, uint32_t object,
				 char *const *places, GError **error);

#define RECORDED_OFFLINE (1U << 0) /* no server is asked */
#define RECORDED_WARY \
	(1U << 1) /* nothing that a recorded user chose is opened */
#define RECORDED_ANY_SYMBOLS (1U << 2) /* also those that the recorder saw */

struct symbols *recorded_symbols(const struct model *model, uint32_t object,
				 char *const *places, unsigned int flags);

/* See survey_find(). The path is raw. */
char *recorded_survey(const struct model *model, uint32_t object,
		      char *const *places, enum survey_want want, bool offline,
		      GError **error);

#endif
