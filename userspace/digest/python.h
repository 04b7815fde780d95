/* SPDX-License-Identifier: GPL-2.0 */
/* Recognises CPython, whatever its file is called, and finds where it keeps its frames. */
#ifndef DIGEST_PYTHON_H
#define DIGEST_PYTHON_H

#include "digest/digest.h"

/* False if @image is no CPython. One that sprof cannot walk is, and says why. */
bool python_examine(const struct image *image,
		    struct digest_interpreter *found);

#endif
