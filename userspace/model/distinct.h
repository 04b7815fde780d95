/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives distinct functions distinct names. A name gains only what it takes to tell
 * it from those that it meets (see model/scopes.h), in this order:
 *
 *	parse(int)		parameters
 *	helper (a.c)		the file, or the line, of a static function
 *	helper (0x1130)		its address, or in the kernel its size
 *	init (libfoo.so)	its object
 *
 * Code that several functions share is "crc or hash (folded)". A function is
 * called the same in every build that is loaded, so that builds can be compared.
 */
#ifndef MODEL_DISTINCT_H
#define MODEL_DISTINCT_H

#include "model/model.h"

enum distinct_mode {
	DISTINCT_SUMMED,
	DISTINCT_COMPARED, /* the files are not added up, and so do not meet */
	DISTINCT_LIVE, /* samples come and go, so only objects are scopes */
};

/* Call it again when the model has gained functions. */
void distinct_name(struct model *model, enum distinct_mode mode);

#endif
