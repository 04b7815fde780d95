/* SPDX-License-Identifier: GPL-2.0 */
/* Which file of a build has what, by its section headers alone. */
#ifndef ELF_SURVEY_H
#define ELF_SURVEY_H

#include "elf/search.h"

enum survey_want {
	SURVEY_CODE,
	SURVEY_SYMBOLS, /* more than the recorder saw */
	SURVEY_LINES,
};

bool survey_check(const struct candidate *candidate, enum survey_want want,
		  GError **error);

/* The file's path, which the caller frees. See search_build() for the rest. */
char *survey_find(const struct recorded_file *file, const char *const *places,
		  enum survey_want want, GError **error);

#endif
