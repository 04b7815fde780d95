/* SPDX-License-Identifier: GPL-2.0 */
/* The file that -o names. Nobody may read it who cannot read all the profiles. */
#ifndef CMD_SPROFALYZE_OUTPUT_FILE_H
#define CMD_SPROFALYZE_OUTPUT_FILE_H

#include <stdio.h>

#include "base/error.h"

/*
 * Creates or empties @path, which keeps its contents on failure. With @private it
 * is for its owner alone, whoever may read the NULL-terminated @inputs.
 */
FILE *output_file_open(const char *path, char *const *inputs, bool private,
		       GError **error);

#endif
