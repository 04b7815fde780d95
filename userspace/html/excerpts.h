/* SPDX-License-Identifier: GPL-2.0 */
#ifndef HTML_EXCERPTS_H
#define HTML_EXCERPTS_H

#include "html/sites.h"

/* The source around the sites that have lines: an excerpt a function and file. */
json_t *excerpts_json(const struct sites *sites, const struct model *model,
		      struct listings *listings);

#endif
