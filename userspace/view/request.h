/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VIEW_REQUEST_H
#define VIEW_REQUEST_H

#include "view/view.h"

/* As model_load(), with the request's hosts, binaries and inlined frames. */
struct model *request_load(const struct request *request, char *const *paths,
			   GError **error);

/* Those named, once prepare() has taken any other operand. */
size_t request_count_files(const struct request *request);

/* For a view that compares two files: -i and operands are in no known order. */
bool request_check_order(const struct request *request, GError **error);

/* Fails if --host left nothing of the first @before files, or of the others. */
bool request_check_sides(const struct request *request, size_t before,
			 GError **error);

/* For prepare(): moves the operand that is no profile, if there is one, to @function. */
bool request_take_function(struct request *request, const char *view,
			   GError **error);

/* For prepare(): the view will ask coverage/coverage.h, and not weigh samples. */
void request_want_coverage(struct request *request);

/* For a view that shows waits though --wall was not given. */
void request_warn_of_waits(const struct model *model);

/* Whether the files hold coverage, and no samples. */
bool request_has_only_blocks(const struct request *request);

/* Refuses a kind of profile unless @view and the filters have a meaning for it. */
bool request_check_kind(const struct request *request, const struct view *view,
			GError **error);

/*
 * Whether the row at @index of a sorted table is shown. The first few of a flat
 * profile are, however small, unless -p was given.
 */
bool request_shows(const struct request *request, size_t index, uint64_t part,
		   uint64_t whole);

#endif
