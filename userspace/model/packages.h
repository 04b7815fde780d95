/* SPDX-License-Identifier: GPL-2.0 */
/* Which of the distribution's packages has an object's debug information. */
#ifndef MODEL_PACKAGES_H
#define MODEL_PACKAGES_H

#include "model/model.h"

/* By its path alone. */
bool packages_may_own(const struct model_object *object);

/*
 * Asks dpkg, once, about the raw @paths. Maps each that it knows to the printable
 * name of a debug package; with no dpkg that is none. The keys are only lent.
 */
GHashTable *packages_for_debugging(const GPtrArray *paths);

#endif
