/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's side of rotate_worker.h. */
#ifndef RECORD_OUTPUT_ROTATE_CLIENT_H
#define RECORD_OUTPUT_ROTATE_CLIENT_H

#include <jansson.h>

#include "record/events/config.h"
#include "record/output/output.h"

struct rotate_client *rotate_client_start(const struct record_config *config,
					  int directory, GError **error);
void rotate_client_destroy(struct rotate_client *client);

/* None of these three waits. They fail if the worker has gone, or is stuck. */

/* The file @fd has been given its name, @path. */
bool rotate_client_add_file(struct rotate_client *client, const char *path,
			    int fd, GError **error);
/* The oldest file that was still being written is complete. */
bool rotate_client_end_file(struct rotate_client *client, GError **error);
bool rotate_client_check(const struct rotate_client *client, GError **error);

/* No more files will come. Runs the main loop until the work is done, but not for long. */
void rotate_client_finish(struct rotate_client *client);

/* Sets "failures", a count, and "problems", the texts of the latest. */
void rotate_client_report(const struct rotate_client *client, json_t *status);

#endif
