/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VIEW_REQUEST_H
#define VIEW_REQUEST_H

#include "view/view.h"

/* As model_load(), with the request's binaries and inlined frames. */
struct model *request_load(const struct request *request, char *const *paths,
			   GError **error);

/* Refuses a call profile unless @view and the filters have a meaning for it. */
bool request_check_kind(const struct request *request, const struct view *view,
			GError **error);

/*
 * Whether the row at @index of a sorted table is shown. The first few of a flat
 * profile are, however small, unless -p was given.
 */
bool request_shows(const struct request *request, size_t index, uint64_t part,
		   uint64_t whole);

#endif
