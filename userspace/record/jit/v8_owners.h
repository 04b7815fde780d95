/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which JavaScript function a place in a script belongs to. V8's line records say where
 * inlined code came from, but not from which function. The records of that function's own
 * code list the same places, so they tell.
 */
#ifndef RECORD_JIT_V8_OWNERS_H
#define RECORD_JIT_V8_OWNERS_H

#include "base/jit_name.h"

struct v8_place {
	const char *script;
	uint32_t line;
	uint32_t column;
};

struct v8_owners;

struct v8_owners *v8_owners_create(void);
void v8_owners_destroy(struct v8_owners *owners);
size_t v8_owners_count(const struct v8_owners *owners);

/* Comes first for each piece of code. @name is @symbol, parsed, and has a script. */
void v8_owners_begin(struct v8_owners *owners, const char *symbol,
		     const struct jit_name *name);

/*
 * That code has @place. Returns the symbol of the function that was inlined there, which is
 * always the same pointer; or NULL if the place is the code's own, or that is not known.
 */
const char *v8_owners_visit(struct v8_owners *owners,
			    const struct v8_place *place);

#endif
