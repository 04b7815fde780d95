/* SPDX-License-Identifier: GPL-2.0 */
/* Everything between the device's records and the writer. */
#ifndef RECORD_STREAM_H
#define RECORD_STREAM_H

#include "record/backlog.h"

struct stream {
	struct objects *objects;
	struct samples *samples;
	struct backlog *backlog;
	struct runtimes *runtimes;
	GHashTable *loaded; /* the names of kernel modules that have come */
	bool more; /* the latest read may have left records behind */
	bool ended; /* the session has stopped, and all has been read */

	/* The rest is stream.c's own. */
	const struct device *device;
	void *buffer;
};

void stream_init(struct stream *stream, const struct device *device,
		 struct prof_writer *writer,
		 const struct record_config *config);
void stream_deinit(struct stream *stream);

/* Reads and handles one buffer of records. */
bool stream_read(struct stream *stream, GError **error);
void stream_tick(struct stream *stream);

/* Whether the writer has all the samples, and all their names. */
bool stream_finished(struct stream *stream);

#endif
