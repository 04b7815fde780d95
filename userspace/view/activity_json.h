/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VIEW_ACTIVITY_JSON_H
#define VIEW_ACTIVITY_JSON_H

#include "analysis/blame.h"
#include "analysis/ratios.h"

/* "seconds", "threads" and "processes"; places and wakers from @min_percent. */
json_t *activity_json(const struct activity *activity, struct blamer *blamer,
		      const struct ratios *ratios, double min_percent);

#endif
