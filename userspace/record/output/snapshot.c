// SPDX-License-Identifier: GPL-2.0
#include "record/output/flight.h"

#include <fcntl.h>

#include "format/excerpt.h"
#include "helper/path_fd.h"

/* The recorder's descriptors share their offsets with it. */
static bool reopen(const struct packet_fds *pieces, struct packet_fds *own,
		   GError **error)
{
	for (; own->count < pieces->count; own->count++) {
		own->fds[own->count] =
			path_fd_reopen(pieces->fds[own->count], O_RDONLY);
		if (own->fds[own->count] < 0)
			return fail_errno(error,
					  "cannot open the kept samples");
	}
	return true;
}

static json_t *figures(const struct prof_excerpt *excerpt)
{
	json_t *all = json_pack("{sI sI sI sI sO}", "bytes",
				(json_int_t)excerpt->bytes, "duration",
				(json_int_t)(excerpt->until - excerpt->from),
				"kept", (json_int_t)excerpt->samples, "lost",
				(json_int_t)excerpt->lost, "warnings",
				excerpt->warnings);

	if (excerpt->waits || excerpt->waits_lost)
		json_object_update_new(
			all, json_pack("{sI sI}", "waits",
				       (json_int_t)excerpt->waits, "waits_lost",
				       (json_int_t)excerpt->waits_lost));
	return all;
}

json_t *snapshot_save(const json_t *plan, const struct packet_fds *pieces,
		      struct output *output, GError **error)
{
	struct prof_excerpt excerpt = {};
	g_autoptr(GError) cause = NULL;
	struct packet_fds own = {};
	json_int_t from, until;

	if (!pieces->count ||
	    json_unpack((json_t *)plan, "{sI sI so so ss}", "from", &from,
			"until", &until, "changes", &excerpt.changes,
			"warnings", &excerpt.warnings, "reason",
			&excerpt.reason)) {
		fail(error,
		     "the recorder is from another release; use its 'profile'");
		return NULL;
	}
	excerpt.from = from;
	excerpt.until = until;
	excerpt.ended =
		!json_is_true(json_object_get(excerpt.changes, "snapshot"));
	if (reopen(pieces, &own, &cause) &&
	    prof_excerpt_write(&excerpt, own.fds, own.count, output->fd,
			       &cause))
		output_sync(output, &cause);
	packet_close_fds(&own);
	if (!cause)
		return figures(&excerpt);
	output_explain(output, cause, error);
	return NULL;
}
