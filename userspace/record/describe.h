/* SPDX-License-Identifier: GPL-2.0 */
/* How and where a profile was recorded: the description in every segment. */
#ifndef RECORD_DESCRIBE_H
#define RECORD_DESCRIBE_H

#include <jansson.h>

#include "base/text.h"
#include "record/capture/capture.h"

/* The part that profiles of every kind have. */
json_t *describe_origin(const struct record_config *config, const char *kind);

json_t *describe_recording(const struct record_config *config,
			   const struct capture *capture);
json_t *describe_events(const struct capture *capture);

/* @words is NULL, or ends with NULL. @pids is of uint32_t. */
json_t *describe_words(char **words);
json_t *describe_pids(const GArray *pids);

#endif
