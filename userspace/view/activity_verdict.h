/* SPDX-License-Identifier: GPL-2.0 */
/* What the activity view opens with: the verdict, and the threads that are stuck. */
#ifndef VIEW_ACTIVITY_VERDICT_H
#define VIEW_ACTIVITY_VERDICT_H

#include "analysis/blame.h"
#include "analysis/verdict.h"
#include "view/view.h"

/* A brief verdict mentions a second cause from this share of the elapsed time. */
#define VERDICT_BRIEF_PERCENT 25

/* The caller frees the sentence, and deinitialises the facts in @verdict. */
char *activity_brief_verdict(const struct activity *activity,
			     struct verdict *verdict);

void activity_print_verdict(const struct request *request,
			    const struct activity *activity,
			    struct blamer *blamer);

/* An object with the keys "verdict", "elapsed" and "stuck". */
json_t *activity_verdict_json(const struct activity *activity,
			      struct blamer *blamer);

#endif
