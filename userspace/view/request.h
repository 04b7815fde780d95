/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VIEW_REQUEST_H
#define VIEW_REQUEST_H

#include "view/view.h"

/* As model_load(), with the request's binaries and inlined frames. */
struct model *request_load(const struct request *request, char *const *paths,
			   GError **error);

#endif
