/* SPDX-License-Identifier: GPL-2.0 */
/* What several formats need to know of a selection. */
#ifndef EXPORT_COMMON_H
#define EXPORT_COMMON_H

#include "source/source.h"

/* "CPU time", "Wall-clock time" or the event's name. */
const char *export_measure(const struct selection *selection);

/* Whether @frame has an address that means something outside sprof. */
bool export_has_address(const struct model *model, uint32_t frame);

/* The line of @frame in its own function; zeroed if unknown. */
struct source_line export_line(const struct model *model, uint32_t frame);

/*
 * Offers @file, which may be NULL, for @files[@function]. The one that declares the
 * function wins, as a JIT also gives it the lines of what it inlined; else the first.
 */
void export_offer_file(const struct model *model,
		       const struct source_file **files, uint32_t function,
		       const struct source_file *file);

/* By function: its file among the selected frames', or NULL. The caller frees the array. */
const struct source_file **export_files(const struct selection *selection);

/* Fills @frames, of uint32_t, with those of @stack, leaf first. */
void export_unwind(const struct model *model, uint32_t stack, GArray *frames);

/* Recording by recording, a series being one. */
void export_sort_by_time(const struct model *model, const struct pick **picks,
			 size_t count);

/* Consumes @json. The caller frees the text, which is one line, with free(). */
char *export_json(json_t *json);

/* Consumes @json. */
void export_put_json(FILE *out, json_t *json);

#endif
