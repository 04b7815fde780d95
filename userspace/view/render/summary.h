/* SPDX-License-Identifier: GPL-2.0 */
/* What any view may open with: how much was sampled, and how well. */
#ifndef VIEW_RENDER_SUMMARY_H
#define VIEW_RENDER_SUMMARY_H

#include "view/view.h"

/* A flaw of a smaller share is left to "info". */
#define QUALITY_NOTED_PERCENT 1

/* One line if all is well, and one more for each thing that is not. */
void summary_print(const struct request *request);

/* With every figure, for "info" and the web page. */
void summary_print_full(const struct request *request);

/* If so, advice to record with more would not help. */
bool summary_memory_was_ample(const struct model *model);

/* Only the split between user, kernel and idle time. */
void summary_print_split(const struct request *request);

/* Prints nothing if every recording is the module's. */
void summary_print_backend(const struct request *request);

/* Only what was lost, cut, unnamed or guessed, if that is worth a line. */
void summary_print_quality(const struct request *request);

/* The whole summary as an object, to which a view adds its own keys. */
json_t *summary_json(const struct selection *selection);

/* Whether the line "Quality" has a share to speak of. */
bool quality_is_poor(const struct selection *selection);

/* That line. */
void quality_print(const struct request *request);

/* Where the critical path starts: "curl 287" or "3 threads". It is interned. */
const char *path_start_text(const struct selection *selection);

/* The lines on how much of the critical path is unknown or guessed, and why. */
void path_quality_print(const struct request *request);

/* The same as warnings, for output that has no place for it. */
void path_quality_warn(const struct selection *selection);

/* The start, the elapsed time and those shares. */
json_t *path_quality_json(const struct selection *selection);

/* The same shares, as percentages. */
json_t *quality_json(const struct selection *selection);

/* As in "0.3%", where "0.0%" is kept for none at all. The caller frees it. */
char *quality_percent(uint64_t part, uint64_t whole);

#endif
