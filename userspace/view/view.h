/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A view is one file that defines a struct view, and one line in the list in
 * cmd/sprofalyze/options.c. The command parses the options, loads and filters the
 * files, prints warnings, opens the output and checks that it was written.
 */
#ifndef VIEW_VIEW_H
#define VIEW_VIEW_H

#include <stdio.h>

#include "query/selection.h"

/* What the user asked for, by the options that views share. */
struct request {
	char **inputs; /* given by -i */
	char **operands; /* what prepare() leaves here are files too */
	char *function; /* the operand of a view that takes one, or NULL */
	char *same_samples; /* " FILE --comm x": what to give another view, for a shell */
	char *output;
	char **binaries; /* more places to look for them, or NULL */
	char **sources; /* likewise, for source/listing.h */
	struct filter filter;
	double min_percent; /* by default 1, but 0 with --json and --dump */
	int width; /* of the terminal, or 80 */
	gboolean json;
	gboolean dump;
	gboolean inlines; /* inlined calls are frames */
	gboolean native; /* an interpreter's own frames are kept */
	gboolean paged;
	bool no_inlines; /* not even if a name asks for them */
	bool min_percent_given;
	bool coverage; /* see request_want_coverage() */
	bool apart; /* the files are compared, so each keeps its own clock */
	/* By series: the offset of the first file given, where --time has spared its loading. */
	GHashTable *series_starts;

	/* These are set for run(). */
	struct model *model;
	struct selection *selection;
	FILE *out;
};

/* Shared options that only some views take; all take files and filters. */
#define VIEW_JSON (1U << 0)
#define VIEW_DUMP (1U << 1)
#define VIEW_MIN_PERCENT (1U << 2)

/* How a view differs in its defaults. */
#define VIEW_INLINE (1U << 3) /* --inline, unless --no-inline is given */
#define VIEW_UNPAGED (1U << 4) /* it drives the terminal itself */
#define VIEW_LIVE \
	(1U << 5) /* run() gets all files as @inputs, and reads them */

/* It has a meaning for call profiles, which know no lines, moments or states. */
#define VIEW_CALLS (1U << 6)

/* It has a meaning for a file with coverage and no samples. */
#define VIEW_BLOCKS (1U << 7)

/* Its output holds more than the profile does, so only its owner may read it. */
#define VIEW_PRIVATE (1U << 8)

/* It also warns that the sampling rate was reduced. */
#define VIEW_BACK_OFF (1U << 9)

/* It can do with a selection from selection_create_unlisted(). */
#define VIEW_UNLISTED (1U << 10)

/* The middle of a GOptionEntry whose text goes, unconverted, to a function. */
#define PARSED_BY(function) \
	G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK, function

struct view {
	const char *name;
	const char *summary; /* up to 60 columns */
	const char *operands; /* for --help; "[FILE...]" if NULL */
	const char *examples; /* indented lines */
	unsigned int takes;
	/*
	 * Its own options, if any. Take text as G_OPTION_ARG_FILENAME, which
	 * GLib leaves unconverted.
	 */
	const GOptionEntry *options;

	/* Optional; runs before any file is read. A failure is a usage error. */
	bool (*prepare)(struct request *request, GError **error);
	bool (*run)(const struct request *request, GError **error);
};

#endif
