/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VIEW_CRITICAL_PATH_H
#define VIEW_CRITICAL_PATH_H

#include "view/view.h"

/* The chains and the parallelism, as text. The request's selection has a path. */
void critical_path_print(const struct request *request);

#endif
