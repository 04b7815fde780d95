/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A track is the part of a thread that ran under one process name, so a thread that
 * calls exec has two. The flame graph groups samples by that name, and so must the
 * timeline.
 */
#ifndef HTML_TRACKS_H
#define HTML_TRACKS_H

#include "analysis/activity.h"

struct track {
	const struct activity_thread *thread;
	unsigned int rank; /* of its process name */
	GPtrArray *picks; /* in order of time */
};

/*
 * Divides @picks, which begin with copies of those that @activity was made from. The
 * tracks of one process name are together, and otherwise in the order of @activity.
 */
GArray *tracks_create(const struct activity *activity,
		      const struct selection *picks);

json_t *tracks_json(const GArray *tracks, const struct model *model);

#endif
