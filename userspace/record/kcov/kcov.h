/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel coverage, for --cover. No other header of this directory is used outside it. */
#ifndef RECORD_KCOV_KCOV_H
#define RECORD_KCOV_KCOV_H

#include "format/writer.h"
#include "record/capture/capture.h"

struct kcov;

/* Appends the patterns of --cover to @patterns, which owns its strings. */
bool kcov_parse(const char *text, GPtrArray *patterns, GError **error);

/*
 * Finds the blocks and probes them, before any other probe has changed the code.
 * The error's code is ERANGE if the patterns match too little or too much.
 */
struct kcov *kcov_create(struct capture *capture,
			 const struct record_config *config, GError **error);
void kcov_destroy(struct kcov *kcov);

/*
 * Reads the blocks' states from the module, and writes those that the current segment
 * lacks. @loaded holds the names of the kernel modules loaded during the recording.
 */
bool kcov_update(struct kcov *kcov, struct prof_writer *writer,
		 GHashTable *loaded, GError **error);

/* As of the last update: functions, blocks, run, unknown; and selective. */
json_t *kcov_status(const struct kcov *kcov);

#endif
