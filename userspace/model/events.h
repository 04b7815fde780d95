/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_EVENTS_H
#define MODEL_EVENTS_H

#include "model/model.h"

/*
 * The last step of loading. Makes one list of the recordings' events, never
 * empty, and renumbers samples and tallies to match.
 */
bool model_merge_events(struct model *model, GError **error);

/* A recording that has one of two events and not the other, or NULL. */
const struct model_recording *model_has_only_one(const struct model *model,
						 const struct model_event *a,
						 const struct model_event *b);

/* Warns if only some of the recordings have @event. */
void model_check_event(const struct model *model,
		       const struct model_event *event);

/* Can its source sample code that has interrupts off? */
bool model_sees_irqs_off(const struct model_event *event);

#endif
