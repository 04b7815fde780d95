/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that the module has announced. Each is opened, digested by a helper, and
 * gives the module its unwind table; then it is ready, with a digest or with a problem.
 * Old ones are forgotten to make room.
 */
#ifndef RECORD_BINARIES_OBJECTS_H
#define RECORD_BINARIES_OBJECTS_H

#include "digest/digest.h"
#include "record/binaries/digest_queue.h"
#include "record/capture/capture.h"

struct object {
	struct sprof_object_record file;
	char *path;
	bool deleted;
	bool ready;
	char *problem;
	char *cache_key; /* see binary_cache_take() */
	GBytes *bytes; /* NULL if it could not be read */
	struct digest digest; /* then all zero */
	/* Set if the capture walks its frames, which begins before it is ready. */
	struct digest_interpreter *interpreter;

	/* The rest is objects.c's own. */
	struct digest_job job;
	uint32_t found; /* SPROF_FOUND_* */
	bool has_table;
	uint64_t announced; /* a tick */
	uint64_t used; /* the tick at which it was last asked for */
	GQueue *queue;
	GList link;
};

struct objects;

typedef void object_ready_fn(void *context, uint32_t id);

struct objects *objects_create(struct capture *capture, object_ready_fn *ready,
			       void *context);
void objects_destroy(struct objects *objects);

void objects_add(struct objects *objects,
		 const struct sprof_object_record *record);

/*
 * Also marks the object as in use: it is read now, if it has not been, and stays for
 * some ticks. NULL if there is no such object.
 */
const struct object *objects_use(struct objects *objects, uint32_t id);

/* Marks every object in @sample as in use. Returns one that is not ready, or 0. */
uint32_t objects_use_sample(struct objects *objects,
			    const struct sprof_sample *sample);

/* @object has a frame in the profile, so whatever it lacks is worth a warning. */
void objects_note_sampled(struct objects *objects, const struct object *object);

/* That of this process. */
GBytes *objects_digest_vdso(GError **error);

/* After each round of the main loop: starts what can be started. */
void objects_run(struct objects *objects);

/* Whether the module is about to finish a copy, of which poll() will not tell. */
bool objects_are_busy(const struct objects *objects);

void objects_tick(struct objects *objects);

#endif
