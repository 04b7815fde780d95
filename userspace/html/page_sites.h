/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The page's functions, and its sites: a site is a function and, if that is hot,
 * a line of it. Both are numbered from 1; 0 is the root of all stacks.
 */
#ifndef HTML_PAGE_SITES_H
#define HTML_PAGE_SITES_H

#include "format/pairs.h"
#include "html/html.h"

struct sites {
	struct pairs pairs; /* the page's function, and a line or 0 */
	uint32_t *by_frame;
	json_t *functions; /* name, object and kind of each */
};

/* @selection is @page's wall-clock one, if it has that. */
void sites_init(struct sites *sites, const struct html_page *page,
		const struct selection *selection);
void sites_deinit(struct sites *sites);

/* Adds a function that stands for the processes called @name; returns its site. */
uint32_t sites_add_process(struct sites *sites, const char *name);

/* The function of each site. */
json_t *sites_json(const struct sites *sites);

/* The source around the sites that have lines: an excerpt a function and file. */
json_t *excerpts_json(const struct sites *sites, const struct model *model);

#endif
