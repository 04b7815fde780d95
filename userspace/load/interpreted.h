/* SPDX-License-Identifier: GPL-2.0 */
/* fold_interpreters(), for a model that grows. */
#ifndef LOAD_INTERPRETED_H
#define LOAD_INTERPRETED_H

#include "load/passes.h"

struct interpreted_folder;

struct interpreted_folder *interpreted_folder_create(struct model *model);
void interpreted_folder_destroy(struct interpreted_folder *folder);

/* Treats the samples that the model has now. */
void interpreted_fold_samples(struct interpreted_folder *folder);

#endif
