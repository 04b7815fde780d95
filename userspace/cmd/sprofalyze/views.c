// SPDX-License-Identifier: GPL-2.0
#include "cmd/sprofalyze/views.h"

#define VIEWS(X)    \
	X(report)   \
	X(activity) \
	X(lines)    \
	X(stacks)   \
	X(tree)     \
	X(callers)  \
	X(threads)  \
	X(annotate) \
	X(coverage) \
	X(diff)     \
	X(top)      \
	X(info)     \
	X(html)     \
	X(export)   \
	X(archive)  \
	/* end */

#define DECLARE(name) extern const struct view name##_view;
#define ENTRY(name) &name##_view,

VIEWS(DECLARE)

const struct view *const views[] = { VIEWS(ENTRY) NULL };

const struct view *view_find(const char *name)
{
	const struct view *const *view = views;

	while (*view && strcmp((*view)->name, name))
		view++;
	return *view;
}
