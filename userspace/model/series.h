/* SPDX-License-Identifier: GPL-2.0 */
/* The files that one run of a recorder wrote, as with --rotate. */
#ifndef MODEL_SERIES_H
#define MODEL_SERIES_H

#include "model/model.h"

/*
 * Puts the recordings of each series on one clock, which starts with the earliest
 * that was loaded, and warns of any that hold the same stretch.
 */
void series_join(struct model *model);

/* Makes each series begin later on its clock; @delays is by its leader. */
void series_delay(struct model *model, const uint64_t *delays);

/*
 * Shallow copies of the recordings, with the parts of each series together and in
 * their order. They are valid as long as the model is.
 */
GArray *series_in_order(const struct model *model);

/* Whether all recordings are of one series, or there is only one. */
bool series_is_all(const struct model *model);

/* For a GPtrArray of samples: by their time on the series' clock. */
int series_earlier_first(const void *a, const void *b);

#endif
