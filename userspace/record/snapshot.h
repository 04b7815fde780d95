/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a profile of what a flight recorder holds, in whichever process wants it. */
#ifndef RECORD_SNAPSHOT_H
#define RECORD_SNAPSHOT_H

#include "record/output.h"
#include "record/packet.h"

/*
 * @plan and @pieces are from the recorder. The file is left on the disk, but not
 * committed. Returns its bytes, duration, kept, lost and warnings, and perhaps waits
 * and waits_lost, as in recorder_status().
 */
json_t *snapshot_save(const json_t *plan, const struct packet_fds *pieces,
		      struct output *output, GError **error);

#endif
