/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --keep: the recording goes into files in memory, of which the oldest are let
 * go. At the end, what is left is saved as a snapshot would be.
 *
 * The status has keep (ns). Until the end it has held (ns), and bytes is the memory
 * in use; from then on, its figures are those of the file.
 */
#ifndef RECORD_FLIGHT_H
#define RECORD_FLIGHT_H

#include "record/packet.h"
#include "record/sink.h"

extern const struct sink_kind sink_flight;

/*
 * Answers a request for a snapshot with CONTROL_LATER until all that was sampled
 * before it is written, and then with the arguments for snapshot_save().
 */
json_t *flight_snapshot(struct sink *sink, json_t *progress,
			struct packet_fds *fds, GError **error);

#endif
