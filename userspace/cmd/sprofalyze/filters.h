/* SPDX-License-Identifier: GPL-2.0 */
/* The options that choose samples, which every view takes. */
#ifndef CMD_SPROFALYZE_FILTERS_H
#define CMD_SPROFALYZE_FILTERS_H

#include "model/filter.h"

/* Parsing fills in @filter, with memory that lasts as long as the program. */
GOptionGroup *filter_options(struct filter *filter);

#endif
