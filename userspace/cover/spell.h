/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions as a profile holds them: text that gives no address away. */
#ifndef COVER_SPELL_H
#define COVER_SPELL_H

#include "cover/part.h"
#include "format/schema.h"

/* Appends a struct prof_instruction for each of a traced part's own. */
void spell_part(const struct part *part, const struct kallsyms *kallsyms,
		unsigned int machine, GStringChunk *strings, GArray *rows);

#endif
