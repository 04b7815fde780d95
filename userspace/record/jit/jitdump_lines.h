/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a jitdump's line records into the tables that a profile stores. */
#ifndef RECORD_JIT_JITDUMP_LINES_H
#define RECORD_JIT_JITDUMP_LINES_H

#include "record/jit/parse.h"
#include "record/jit/v8_owners.h"

/*
 * The lines of @code as in struct prof_code, from the @record that came before it, which may
 * be empty. NULL if that is of other code, or cannot be trusted. The caller frees it.
 * @owners is NULL unless V8 wrote the file, and then must be shown all its code.
 */
char *jitdump_line_table(struct v8_owners *owners, const void *record,
			 size_t size, const struct jit_entry *code);

#endif
