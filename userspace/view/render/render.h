/* SPDX-License-Identifier: GPL-2.0 */
/* Labelled lines, amounts and JSON, written alike by all views. */
#ifndef VIEW_RENDER_RENDER_H
#define VIEW_RENDER_RENDER_H

#include "model/json.h"
#include "query/hosts.h"
#include "view/view.h"

#define RENDER_INDENT 10

/* "Label:    text", wrapped at spaces to the request's width. */
void render_field(const struct request *request, const char *label,
		  const char *format, ...) G_GNUC_PRINTF(3, 4);

/* A line, cut to the request's width and without trailing blanks. */
void render_line(const struct request *request, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

double render_seconds(uint64_t ns);

/* "1.50 s" or "12.0 ms". The caller frees it. */
char *render_duration(uint64_t ns);

/*
 * The processes of one name, from a struct model_thread of each: "PIDs 4, 7" or
 * "9 processes on 3 hosts", which the caller frees; "process", "pids" and "hosts".
 */
char *render_members(const struct model *model, const GPtrArray *members);
json_t *render_members_json(const char *name, const GPtrArray *members);

void render_set_count(json_t *object, const char *key, uint64_t count);

/* "self_percent", "total_percent", "self_samples" and "total_samples". */
void render_set_shares(json_t *object, const struct selection *selection,
		       uint64_t self, uint64_t total);

/* "percent" and "samples". */
void render_set_weight(json_t *object, const struct selection *selection,
		       uint64_t weight);

/* "function" and "object", which are null if @function is 0. */
json_t *render_function_json(const struct model *model, uint32_t function);

/* The counts of truncated stacks, by reason. */
json_t *render_ends_json(const uint64_t ends[MODEL_END_LIMIT]);

/* A list of uint32_t. */
json_t *render_ids(const GArray *ids);

json_t *render_host_json(const struct host *host);

/* Consumes @json. */
void render_json(const struct request *request, json_t *json);

/* "1.50 s", or for a count "950" or "1.50 M". The caller frees it. */
char *amount_text(const struct selection *selection, uint64_t weight);

/* What a share is a share of: "samples", "hits", or in a call profile its event. */
const char *amount_noun(const struct selection *selection);

/* For a column under that title. The caller frees it. */
char *amount_count(const struct selection *selection, uint64_t weight);

/* "12 samples in 1.50 s", for a sum of @picks. The caller frees it. */
char *amount_extent(const struct selection *selection, uint64_t picks,
		    uint64_t weight, uint64_t duration);

#endif
