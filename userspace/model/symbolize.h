/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the frames that were recorded without a name their functions from debug
 * files. Only symbol tables are read, and only of objects that have such frames.
 * See search_build() for @places.
 */
#ifndef MODEL_SYMBOLIZE_H
#define MODEL_SYMBOLIZE_H

#include "model/filter.h"

/* Before anything is selected. @filter says what is worth asking a server for. */
void symbolize_model(struct model *model, char *const *places,
		     const struct filter *filter);

/*
 * For a model that grows: the frames from @first on, with no server. Root, who
 * gets here through "profile top", opens only what is in @places or the system's.
 */
void symbolize_frames(struct model *model, char *const *places, uint32_t first);

#endif
