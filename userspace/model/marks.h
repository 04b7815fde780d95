/* SPDX-License-Identifier: GPL-2.0 */
/* The moments that "profile mark" labelled. */
#ifndef MODEL_MARKS_H
#define MODEL_MARKS_H

#include "model/filter.h"

/* Of struct prof_note, in the order they were made. The caller frees it. */
GArray *marks_of(const struct model_recording *recording);

#define marks_at(marks, n) (&g_array_index(marks, struct prof_note, n))

/* Replaces the marks in @filter by their times in @model. */
bool marks_resolve(const struct model *model, struct filter *filter,
		   GError **error);

#endif
