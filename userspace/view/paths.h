/* SPDX-License-Identifier: GPL-2.0 */
/* cprofalyze's tables of call paths. */
#ifndef VIEW_PATHS_H
#define VIEW_PATHS_H

#include <stdio.h>

#include "model/model.h"

enum paths_order {
	PATHS_ALPHABETICAL,
	PATHS_AS_SEEN,
	PATHS_BY_CALLS,
	PATHS_BY_TIME,
};

struct paths_options {
	enum paths_order order;
	uint32_t limit; /* on a table's rows */
	size_t width; /* to shorten paths to; 0 for none */
	gboolean functions;
	gboolean full;
	gboolean threads;
	gboolean json;
};

void paths_print(const struct model *model, const struct paths_options *options,
		 FILE *out);

#endif
