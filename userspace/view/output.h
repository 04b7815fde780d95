/* SPDX-License-Identifier: GPL-2.0 */
/* Labelled lines and JSON, written alike by all views. */
#ifndef VIEW_OUTPUT_H
#define VIEW_OUTPUT_H

#include "view/view.h"

/* "Label:    text", wrapped at spaces to the request's width. */
void output_field(const struct request *request, const char *label,
		  const char *format, ...) G_GNUC_PRINTF(3, 4);

void output_set_count(json_t *object, const char *key, uint64_t count);

/* Consumes @json. */
void output_json(const struct request *request, json_t *json);

#endif
