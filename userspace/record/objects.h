/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The files that the module has announced. Each is fetched, waits for a
 * sandbox, is digested, and gives the module its table; then it is ready, with
 * a digest or with a problem. Old ones are forgotten to make room.
 */
#ifndef RECORD_OBJECTS_H
#define RECORD_OBJECTS_H

#include "elf/digest.h"
#include "record/readers.h"

#define OBJECTS_MAX_READERS READERS_MAX
#define OBJECTS_READ_TIMEOUT READERS_TIMEOUT

struct object {
	struct sprof_object_record file;
	char *path;
	bool deleted;
	bool ready;
	char *problem;
	char *ticket; /* see keeper_take() */
	GBytes *bytes; /* NULL if it could not be read */
	struct digest digest; /* then all zero */

	/* The rest is objects.c's own. */
	struct reading reading;
	uint32_t found; /* SPROF_FOUND_* */
	bool has_table;
	uint64_t announced; /* a tick */
	uint64_t used; /* the tick at which it was last asked for */
	GQueue *queue;
	GList link;
};

struct objects;

typedef void object_ready_fn(void *context, uint32_t id);

struct objects *objects_create(const struct device *device,
			       object_ready_fn *ready, void *context);
void objects_destroy(struct objects *objects);

void objects_add(struct objects *objects,
		 const struct sprof_object_record *record);

/*
 * Also marks the object as in use: it is read before others, and stays for some
 * ticks. NULL if there is no such object.
 */
const struct object *objects_use(struct objects *objects, uint32_t id);

/* Uses all that @sample names. Returns one that is not ready, or 0. */
uint32_t objects_use_sample(struct objects *objects,
			    const struct sprof_sample *sample);

/* Starts the readers that there is room for, and fills in what to poll. */
void objects_prepare(struct objects *objects,
		     struct pollfd fds[OBJECTS_MAX_READERS]);
void objects_dispatch(struct objects *objects,
		      const struct pollfd fds[OBJECTS_MAX_READERS]);

/* Whether the module is about to finish a copy, of which poll() will not tell. */
bool objects_are_busy(const struct objects *objects);

void objects_tick(struct objects *objects);

#endif
