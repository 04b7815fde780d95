/* SPDX-License-Identifier: GPL-2.0 */
/* One web page that holds a profile and the script to explore it. */
#ifndef HTML_HTML_H
#define HTML_HTML_H

#include <stdio.h>

#include "analysis/blame.h"
#include "source/listing.h"

/* One way to count the samples. */
struct html_clock {
	const struct selection *selection;
	const char *summary; /* lines of "Label: text" */
};

struct html_page {
	struct html_clock cpu;
	struct html_clock wall; /* zeroed if waits were not recorded */
	struct html_clock
		path; /* likewise, or if the critical path has no start */
	const char *chains; /* of @path, as text */
	const struct html_clock *opens_on;
	bool with_source;
	/* Names a place as the activity view does. */
	const char *(*spell_place)(const struct model *model,
				   const struct blame_place *place);
};

bool html_write(const struct html_page *page, FILE *out, GError **error);

/* The page's summary of the profile. @activity is by wall-clock, if the page has that. */
json_t *about_json(const struct html_page *page,
		   const struct activity *activity);

/* A string for each filter of @selection, such as "--comm cc1". */
json_t *filters_json(const struct selection *selection);

/* The bytes that assets/profile.js describes and reads. */
GString *payload_create(const struct html_page *page);

#endif
