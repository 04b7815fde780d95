/* SPDX-License-Identifier: GPL-2.0 */
/* The places on which the activity view blames samples, numbered from 1 for the page. */
#ifndef HTML_PLACES_H
#define HTML_PLACES_H

#include "html/page_sites.h"

struct places {
	const struct html_page *page;
	const struct model *model;
	const struct sites *sites;
	struct blamer *blamer;
	uint32_t *by_stack;
	struct pairs keys;
	GArray *list; /* struct blame_place */
};

void places_init(struct places *places, const struct html_page *page,
		 const struct activity *activity, const struct sites *sites);
void places_deinit(struct places *places);

uint32_t places_number(struct places *places,
		       const struct model_sample *sample);

/* Call it last: a file's label depends on which other files have been seen. */
json_t *places_json(const struct places *places);

#endif
