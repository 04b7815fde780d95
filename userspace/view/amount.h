/* SPDX-License-Identifier: GPL-2.0 */
/* Weights in their event's unit, which need not be time. */
#ifndef VIEW_AMOUNT_H
#define VIEW_AMOUNT_H

#include "model/select.h"

bool amount_is_time(const struct selection *selection);

/* "1.50 s", or for a count "950" or "1.50 M". The caller frees it. */
char *amount_text(const struct selection *selection, uint64_t weight);

#endif
