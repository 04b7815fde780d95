/* SPDX-License-Identifier: GPL-2.0 */
/* An export is one file that defines a struct exporter, and a line in export.c. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include <stdio.h>

#include "coverage/coverage.h"
#include "source/listing.h"

/* Zeroed, it asks for all that a format can hold. */
struct export_options {
	bool no_source;
	bool fit; /* merge rows until the file is within the next three */
	uint32_t max_rows;
	uint32_t max_series;
	uint64_t max_size; /* before compression */
};

struct exporter {
	const char *name;
	bool binary; /* not for a terminal */
	bool whole; /* it takes no filter, and keeps losses and guesses */
	bool has_source; /* the text of source lines is in it */
	bool can_fit;
	/* The caller checks @out for errors. */
	bool (*write)(const struct selection *selection,
		      const struct export_options *options, FILE *out,
		      GError **error);
	/* Optional: what changed from the recordings before @split to the rest. */
	bool (*compare)(const struct selection *selection, uint32_t split,
			FILE *out, GError **error);
	/* In place of those two, for a format that says which code ran. */
	bool (*cover)(const struct coverage *coverage, FILE *out,
		      GError **error);
};

/* The error for an unknown @name, or for NULL, lists the known ones. */
const struct exporter *exporter_find(const char *name, GError **error);

#endif
