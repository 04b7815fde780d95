/* SPDX-License-Identifier: GPL-2.0 */
/* Names chosen by profiled programs, made safe to show, and as users misspell them. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <glib.h>
#include <jansson.h>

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

/* @word, in quotes if a shell needs them. The caller frees it. */
char *text_for_shell(const char *word);

/* "ns::box<int>::put<T>.cold" gives "put.cold". The caller frees it. */
char *names_unqualified(const char *name);

/* "; did you mean 'a' or 'b'?" from printable @names, or "". The caller frees it. */
char *names_suggest(const char *pattern, const GPtrArray *names);

/* Reads a small file, as in /proc or /sys, and strips it. NULL on any failure. */
char *text_read(const char *path_format, ...) G_GNUC_PRINTF(1, 2);

/* For g_ptr_array_sort(). */
int texts_compare(const void *a, const void *b);

/* Any bytes as a JSON string; what is not UTF-8 is replaced. */
json_t *text_to_json(const char *bytes);
/* An array of those. @texts may be NULL. */
json_t *texts_to_json(const GPtrArray *texts);

#endif
