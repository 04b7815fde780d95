/* SPDX-License-Identifier: GPL-2.0 */
/* What the three sources of coverage share. coverage_measure() picks one. */
#ifndef COVERAGE_MEASURE_H
#define COVERAGE_MEASURE_H

#include "coverage/coverage.h"

bool coverage_fill_blocks(struct coverage *coverage,
			  const struct coverage_request *request,
			  GError **error);
bool coverage_fill_samples(struct coverage *coverage,
			   const struct coverage_request *request,
			   GError **error);
bool coverage_fill_calls(struct coverage *coverage,
			 const struct coverage_request *request,
			 GError **error);

/* These add it if it is new. A function starts as not run, with no parts. */
struct coverage_function *coverage_get(struct coverage *coverage,
				       uint32_t function);
struct coverage_part *coverage_get_part(struct coverage_function *whole,
					uint32_t function);

/* Two of the objects flagged in @used that are builds of one file, if any are. */
bool coverage_find_builds(const struct model *model, const bool *used,
			  uint32_t builds[2]);

/*
 * The numbers, as uint32_t, of all functions in the file of @object; the model
 * gains those that it lacks. If the file cannot be read, it warns, marks
 * @coverage as partial and returns NULL.
 */
GArray *coverage_list_file(struct coverage *coverage, uint32_t object);

#endif
