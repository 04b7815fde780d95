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

#include "base/error.h"

#define CONTROL_MAX_CLIENTS 15
#define CONTROL_FDS (CONTROL_MAX_CLIENTS + 1)

/* Returns the answer, or NULL if that is to be the recording's result. */
typedef json_t *control_answer_fn(void *context, const char *request,
				  const json_t *arguments);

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

/*
 * The client's side. @arguments is an object or NULL. The error's code is ENOENT
 * if no such recorder runs.
 */
json_t *control_ask(const char *name, const char *request, json_t *arguments,
		    int seconds, GError **error);

#endif
