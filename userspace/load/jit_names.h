/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names the generated code in one recording's samples. What lies at an address
 * depends on the time, and its name may come anywhere later in the file.
 */
#ifndef LOAD_JIT_NAMES_H
#define LOAD_JIT_NAMES_H

#include "model/builder.h"

struct jit_names;

struct jit_names *jit_names_create(struct builder *builder, const char *host);
void jit_names_destroy(struct jit_names *names);
void jit_names_add(struct jit_names *names, const struct prof_code *row);

/*
 * Gives new stacks to the model's samples from @first on. Returns how many of
 * them have a name that a map without times leaves in doubt.
 */
size_t jit_names_apply(struct jit_names *names, size_t first);

#endif
