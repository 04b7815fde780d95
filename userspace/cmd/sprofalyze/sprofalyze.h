/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the sprofalyze command. */
#ifndef CMD_SPROFALYZE_SPROFALYZE_H
#define CMD_SPROFALYZE_SPROFALYZE_H

#include "view/view.h"

/* The caller frees the list, but not its strings. */
char **inputs_list(const struct request *request);

/* Makes all files @request's inputs, with those of a series in place of its directory or prefix. */
void inputs_expand_series(struct request *request);

/* After that: leaves out the inputs that lie outside --time. It frees no string. */
bool inputs_narrow(struct request *request, GError **error);

/* By its name alone. */
bool inputs_is_archive(const char *path);

/* Adds to the places to search whatever an archive left beside @paths. */
void inputs_add_unpacked(struct request *request, char *const *paths);

/* From now on, loading takes perf.data files too. They add a place to @request. */
void inputs_accept_perf_data(struct request *request);

/*
 * Creates or empties @path, which keeps its contents on failure. With @private it
 * is for its owner alone, whoever may read the NULL-terminated @inputs.
 */
FILE *output_file_open(const char *path, char *const *inputs, bool private,
		       GError **error);

/* Where to write instead of standard output; NULL if that is not to be paged. */
FILE *pager_open(void);

/* Shows what was written, once the stream has been closed. */
void pager_show(void);

/* From now on, downloads from debuginfod show on standard error. */
void progress_show_downloads(void);

/* Parsing fills in @filter, with memory that lasts as long as the program. */
GOptionGroup *filter_options(struct filter *filter);

/*
 * Fills in @request and returns the view, prepared. Exits on a usage error,
 * --help and --version.
 */
const struct view *parse_command_line(char **argv, struct request *request);

#endif
