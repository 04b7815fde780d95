/* SPDX-License-Identifier: GPL-2.0 */
/* What the annotate view shows, for its text and its JSON. */
#ifndef VIEW_ANNOTATE_H
#define VIEW_ANNOTATE_H

#include "analysis/annotation.h"
#include "analysis/assembly.h"
#include "source/listing.h"
#include "view/render/efficiency.h"

/* One function. */
struct annotate_entry {
	uint32_t function;
	const char *source_name; /* if it has no symbol, but debug information */
	struct share share;
	const struct annotation *annotation; /* NULL with -a */
	const struct assembly *assembly; /* with -a, or for want of source */
	const char *no_source; /* why the source is not there, or NULL */
};

struct annotate_report {
	const struct request *request;
	struct ratios *ratios;
	GArray *entries; /* hottest first */
	size_t left_out; /* functions under the cut-off */
	bool relative; /* text gives shares of the function's total */
	uint32_t context; /* rows kept around those with samples */
};

void annotate_print_text(const struct annotate_report *report);
void annotate_print_json(const struct annotate_report *report);

#endif
