/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a model's views would open, named as their searches expect. */
#ifndef SOURCE_BUNDLE_H
#define SOURCE_BUNDLE_H

#include "source/listing.h"

/* These lie beside the profiles. */
#define BUNDLE_BINARIES "profile-files/binaries"
#define BUNDLE_SOURCES "profile-files/sources"

struct bundle_request {
	const struct model *model;
	const struct filter *filter; /* only its choice of threads counts */
	bool sources;
	bool kernel;
};

struct bundle_counts {
	unsigned int binaries;
	unsigned int debug_files;
	unsigned int sources;
};

/* Adds to @members (see base/tar.h), and warns in the model of what is missing. */
struct bundle_counts bundle_collect(const struct bundle_request *request,
				    GArray *members);

#endif
