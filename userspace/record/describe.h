/* SPDX-License-Identifier: GPL-2.0 */
/* How and where a profile was recorded: the description in every segment. */
#ifndef RECORD_DESCRIBE_H
#define RECORD_DESCRIBE_H

#include <jansson.h>

#include "record/device.h"

/* The part that profiles of every kind have. */
json_t *describe_origin(const struct record_config *config, const char *kind);

json_t *describe_recording(const struct record_config *config,
			   const struct device *device);

/* Any bytes as a JSON string; what is not UTF-8 is replaced. */
json_t *describe_text(const char *bytes);
/* An array of those. @texts may be NULL. */
json_t *describe_list(const GPtrArray *texts);

#endif
