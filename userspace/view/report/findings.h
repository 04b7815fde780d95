/* SPDX-License-Identifier: GPL-2.0 */
/* What a report opens with: what limited the run, where, and what to type next. */
#ifndef VIEW_REPORT_FINDINGS_H
#define VIEW_REPORT_FINDINGS_H

#include "view/view.h"

/* Returns the share of the time in which the program only waited; 0 if that is unknown. */
double findings_print(const struct request *request);

#endif
