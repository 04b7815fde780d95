/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the names that V8 and HotSpot give to generated code. */
#ifndef BASE_JIT_NAME_H
#define BASE_JIT_NAME_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Only V8's names tell. */
enum jit_tier {
	JIT_TIER_OTHER,
	JIT_TIER_INTERPRETED,
	JIT_TIER_OPTIMIZED,
};

struct jit_name {
	char *function; /* as people write it: "hotHash", "Hot.serve" */
	char *parameters; /* of a Java method, as in "(int, long)"; or NULL */
	char *script; /* of a JavaScript function, as V8 spells it; or NULL */
	uint32_t line; /* of the declaration in @script, or 0 */
	uint32_t column;
	enum jit_tier tier;
};

/* A name of any other form becomes @function as it is. */
void jit_name_parse(struct jit_name *name, const char *symbol);
void jit_name_clear(struct jit_name *name);

/* The path of @script, which may be a "file:" URL. The caller frees it. */
char *jit_name_path(const char *script);

#endif
