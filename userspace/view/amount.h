/* SPDX-License-Identifier: GPL-2.0 */
/* Weights in their event's unit, which need not be time. */
#ifndef VIEW_AMOUNT_H
#define VIEW_AMOUNT_H

#include "model/select.h"

/* "1.50 s", or for a count "950" or "1.50 M". The caller frees it. */
char *amount_text(const struct selection *selection, uint64_t weight);

/* What a share is a share of: "samples", "hits", or in a call profile its event. */
const char *amount_noun(const struct selection *selection);

/* For a column under that title. The caller frees it. */
char *amount_count(const struct selection *selection, uint64_t weight);

/* "12 samples in 1.50 s", for a sum of @picks. The caller frees it. */
char *amount_extent(const struct selection *selection, uint64_t picks,
		    uint64_t weight, uint64_t duration);

#endif
