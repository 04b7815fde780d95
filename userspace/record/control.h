/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Requests to a running recorder. A connection carries one JSON packet each
 * way: {"request": NAME, ...}, and then an answer, which has "refused" if the
 * request was not carried out.
 */
#ifndef RECORD_CONTROL_H
#define RECORD_CONTROL_H

#include <jansson.h>
#include <poll.h>

#include "record/packet.h"

#define CONTROL_MAX_CLIENTS 15
#define CONTROL_FDS (CONTROL_MAX_CLIENTS + 1)

#define CONTROL_LATER json_null()

/*
 * Returns the answer, to which it may lend @fds; NULL if that is to be the
 * recording's result; or CONTROL_LATER to be called again in the next round, with
 * whatever it has put in @arguments.
 */
typedef json_t *control_answer_fn(void *context, const char *request,
				  json_t *arguments, struct packet_fds *fds);

struct control;

struct control *control_create(const char *name, control_answer_fn *answer,
			       void *context, GError **error);

/*
 * Gives up the name. @result, if any, goes to the clients that wait for it;
 * with @leave it is saved if there are none.
 */
void control_destroy(struct control *control, const json_t *result, bool leave);

void control_prepare(const struct control *control,
		     struct pollfd fds[CONTROL_FDS]);
void control_dispatch(struct control *control,
		      const struct pollfd fds[CONTROL_FDS]);

/* Whether an answer has been put off, so that the next round should come soon. */
bool control_is_busy(const struct control *control);

/*
 * The client's side. @arguments is an object or NULL. The error's code is ENOENT
 * if no such recorder runs.
 */
json_t *control_ask(const char *name, const char *request, json_t *arguments,
		    int seconds, GError **error);

/* Likewise, where descriptors come with the answer. */
json_t *control_fetch(const char *name, const char *request, json_t *arguments,
		      int seconds, struct packet_fds *fds, GError **error);

#endif
