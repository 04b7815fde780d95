/* SPDX-License-Identifier: GPL-2.0 */
/* What the annotate view shows, for its text and its JSON. */
#ifndef VIEW_ANNOTATE_H
#define VIEW_ANNOTATE_H

#include "model/annotation.h"
#include "model/assembly.h"
#include "model/listing.h"
#include "view/efficiency.h"

/* One function. */
struct annotate_page {
	uint32_t function;
	const char *source_name; /* if it has no symbol, but debug information */
	struct share share;
	const struct annotation *annotation; /* NULL with -a */
	const struct assembly *assembly; /* with -a, or for want of source */
	const char *no_source; /* why the source is not there, or NULL */
};

struct annotate_book {
	const struct request *request;
	struct listings *listings;
	struct ratios *ratios;
	GArray *pages; /* hottest first */
	size_t left_out; /* functions under the cut-off */
	bool relative; /* text gives shares of the function's total */
	uint32_t context; /* rows kept around those with samples */
};

void annotate_print_text(const struct annotate_book *book);
void annotate_print_json(const struct annotate_book *book);

#endif
