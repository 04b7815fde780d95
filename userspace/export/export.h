/* SPDX-License-Identifier: GPL-2.0 */
/* An export is one file that defines a struct exporter, and a line in export.c. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include <stdio.h>

#include "model/coverage.h"
#include "model/listing.h"

struct exporter {
	const char *name;
	bool binary; /* not for a terminal */
	/* The caller checks @out for errors. */
	bool (*write)(const struct selection *selection, FILE *out,
		      GError **error);
	/* Optional: what changed from the recordings before @split to the rest. */
	bool (*compare)(const struct selection *selection, uint32_t split,
			FILE *out, GError **error);
	/* In place of those two, for a format that says which code ran. */
	bool (*cover)(const struct coverage *coverage,
		      const struct listings *listings, FILE *out,
		      GError **error);
};

/* The error for an unknown @name, or for NULL, lists the known ones. */
const struct exporter *exporter_find(const char *name, GError **error);

#endif
