/* SPDX-License-Identifier: GPL-2.0 */
/* Labelled lines and JSON, written alike by all views. */
#ifndef VIEW_OUTPUT_H
#define VIEW_OUTPUT_H

#include "model/hosts.h"
#include "model/json.h"
#include "view/view.h"

#define OUTPUT_INDENT 10

/* "Label:    text", wrapped at spaces to the request's width. */
void output_field(const struct request *request, const char *label,
		  const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A line, cut to the request's width and without trailing blanks. */
void output_line(const struct request *request, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

double output_seconds(uint64_t ns);

/* "1.50 s" or "12.0 ms". The caller frees it. */
char *output_duration(uint64_t ns);

/*
 * The processes of one name, from a struct model_thread of each: "PIDs 4, 7" or
 * "9 processes on 3 hosts", which the caller frees; "process", "pids" and "hosts".
 */
char *output_members(const struct model *model, const GPtrArray *members);
json_t *output_members_json(const char *name, const GPtrArray *members);

void output_set_count(json_t *object, const char *key, uint64_t count);

/* "self_percent", "total_percent", "self_samples" and "total_samples". */
void output_set_shares(json_t *object, const struct selection *selection,
		       uint64_t self, uint64_t total);

/* A list of uint32_t. */
json_t *output_ids(const GArray *ids);

json_t *output_host_json(const struct host *host);

/* Consumes @json. */
void output_json(const struct request *request, json_t *json);

#endif
