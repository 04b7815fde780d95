/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPROF_SOURCE_COVER_H
#define SPROF_SOURCE_COVER_H

#include "source/source.h"

/* SPROF_IOC_COVERAGE, for a trigger of any type. */
int sprof_cover_report(struct sprof_trigger *trigger,
		       const struct sprof_coverage *arg);

#endif
