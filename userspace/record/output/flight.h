/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --keep: the recording goes into files in memory, of which the oldest are let
 * go. At the end, what is left is saved as a snapshot would be.
 *
 * The status has keep (ns). Until the end it has held (ns), and bytes is the memory
 * in use; from then on, its figures are those of the file.
 */
#ifndef RECORD_OUTPUT_FLIGHT_H
#define RECORD_OUTPUT_FLIGHT_H

#include <jansson.h>

#include "helper/packet.h"
#include "record/output/output.h"
#include "record/output/sink.h"

extern const struct sink_kind sink_flight;

/* Takes @plan, which with @pieces is for snapshot_save(). If it is NULL, @error is not. */
typedef void snapshot_fn(void *context, json_t *plan,
			 const struct packet_fds *pieces, const GError *error);

/* Calls @done once all that has been sampled so far is written. */
bool flight_snapshot(struct sink *sink, snapshot_fn *done, void *context,
		     GError **error);

/* snapshot.c. Makes a profile of what a flight recorder holds, in whichever process wants it. */

/*
 * @plan and @pieces are from the recorder. The file is left on the disk, but not
 * committed. Returns its bytes, duration, kept, lost and warnings, and perhaps waits
 * and waits_lost, as in recorder_status().
 */
json_t *snapshot_save(const json_t *plan, const struct packet_fds *pieces,
		      struct output *output, GError **error);

#endif
