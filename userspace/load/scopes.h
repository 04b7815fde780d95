/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scope is a set of functions whose names must differ. Each object is one. So are
 * the functions on the stacks of one process. Those of different programs may share
 * a name: each has a main(), and views keep programs apart.
 */
#ifndef LOAD_SCOPES_H
#define LOAD_SCOPES_H

#include "model/model.h"

enum scope_kind {
	SCOPE_OBJECT = 1 << 0,
	SCOPE_PROCESS = 1 << 1, /* between execs, in one recording or series */
	SCOPE_COMM = 1 << 2, /* processes or threads of one name */
};

struct scope_member {
	enum scope_kind kind;
	uint32_t scope; /* from 1, and unique across kinds */
	uint32_t function;
};

/*
 * Appends a struct scope_member of SCOPE_PROCESS and SCOPE_COMM for each place
 * where a sample has a function that @wanted marks. Scopes up to the number of
 * objects are left for SCOPE_OBJECT.
 */
void scopes_add_sampled(GArray *members, const struct model *model,
			const bool *wanted);

#endif
