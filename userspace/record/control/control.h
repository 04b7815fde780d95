/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests to a running recorder. A connection carries one JSON packet each way:
 * {"request": NAME, ...}, and then an answer, which has "refused" if the request was not
 * carried out.
 */
#ifndef RECORD_CONTROL_CONTROL_H
#define RECORD_CONTROL_CONTROL_H

#include <jansson.h>

#include "base/error.h"
#include "helper/packet.h"

struct control_client;

/* Called in the main loop. A @client that is never answered gets the recording's result. */
typedef void control_request_fn(void *context, struct control_client *client,
				const char *request, const json_t *arguments);

struct control *control_create(const char *name, control_request_fn *on_request,
			       void *context, GError **error);

/* Both take @client, and the first takes @answer too. @fds may be NULL. */
void control_answer(struct control_client *client, json_t *answer,
		    const struct packet_fds *fds);
void control_refuse(struct control_client *client, const char *why);

/*
 * Gives up the name. @result, if any, goes to the clients that wait for it; with @leave
 * it is saved if there are none.
 */
void control_destroy(struct control *control, const json_t *result, bool leave);

/*
 * The client's side. @arguments is an object or NULL, and @fds, for descriptors that come
 * with the answer, may be NULL. The error's code is ENOENT if no such recorder runs.
 */
json_t *control_ask(const char *name, const char *request, json_t *arguments,
		    int seconds, struct packet_fds *fds, GError **error);

#endif
