/* SPDX-License-Identifier: GPL-2.0 */
/* Whose generated code has no names, and how to record so that it has. */
#ifndef ANALYSIS_RUNTIMES_H
#define ANALYSIS_RUNTIMES_H

#include "query/selection.h"

struct runtime_advice {
	double percent; /* of the running time, that is in its unnamed code */
	const char *runtime; /* "Java"; or a process's name if it is not known */
	const char *remedy; /* may end in a colon, which leads to @command */
	const char *command; /* for a shell; or NULL */
};

/* For each runtime with a share that is worth it. Strings are printable and interned. */
GArray *runtimes_advise(const struct selection *selection);

#endif
