/* SPDX-License-Identifier: GPL-2.0 */
/* One web page that holds a profile and the script to explore it. */
#ifndef HTML_HTML_H
#define HTML_HTML_H

#include <stdio.h>

#include "model/listing.h"

/* One way to count the samples. */
struct html_clock {
	const struct selection *selection;
	const char *summary; /* lines of "Label: text" */
};

struct html_page {
	struct html_clock cpu;
	struct html_clock wall; /* zeroed if waits were not recorded */
	bool opens_on_wall;
	struct listings *listings; /* NULL to leave source out */
};

bool html_write(const struct html_page *page, FILE *out, GError **error);

#endif
