/* SPDX-License-Identifier: GPL-2.0 */
/* A comparison, as text or JSON. */
#ifndef VIEW_CHANGES_H
#define VIEW_CHANGES_H

#include "analysis/compare.h"
#include "view/view.h"

void changes_print(const struct request *request,
		   const struct comparison *comparison);
json_t *changes_json(const struct request *request,
		     const struct comparison *comparison);

/* "+10.2%", "x12.0", "new" or "gone". The caller frees it. */
char *changes_label(const struct change *change);

/* With its object if another row has that name, as every Python module has "<module>". */
const char *changes_name(const struct model *model,
			 const struct comparison *comparison,
			 const struct change *change);

/* Whether it has at least @percent of either side. */
bool changes_reach(const struct change *change, double percent);

#endif
