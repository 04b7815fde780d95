/* SPDX-License-Identifier: GPL-2.0 */
/* Names chosen by profiled programs, made safe to show. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stddef.h>

/*
 * @bytes as valid UTF-8 with no control, bidirectional or invisible codes:
 * their bytes are spelled \xNN. Distinct inputs stay distinct, so the result
 * must not be passed through again. The caller frees it.
 */
char *text_printable(const char *bytes);

/* The terminal columns that printable @text takes. */
size_t text_width(const char *text);

/* Printable @text within @width columns, with ".." for its middle if need be. */
char *text_shorten(const char *text, size_t width);

#endif
