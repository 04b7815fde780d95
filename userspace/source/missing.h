/* SPDX-License-Identifier: GPL-2.0 */
/* Says which objects lack debug information, and which package would supply it. */
#ifndef SOURCE_MISSING_H
#define SOURCE_MISSING_H

#include "source/source.h"

/* By its path alone. */
bool packages_may_own(const struct model_object *object);

/*
 * Asks dpkg about the raw @paths. Maps each that it knows to the printable
 * name and version of a debug package; with no dpkg that is none. The keys are only lent.
 */
GHashTable *packages_for_debugging(const GPtrArray *paths);

/*
 * Warns in the model, once, of each object that was asked about in vain and that
 * matters to @selection. The command does so after every view.
 */
void source_warn(const struct selection *selection);

#endif
