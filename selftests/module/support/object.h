/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a recorder that deals with files, and a program to try it on. */
#ifndef SUPPORT_OBJECT_H
#define SUPPORT_OBJECT_H

#include <sys/stat.h>

#include "digest/digest.h"
#include "session.h"

/* A followed process that runs workloads/tower.c for ever. */
struct tower {
	pid_t pid;
	struct stat file;
	uint32_t object;
};

/* The latest object that was announced for the file, or NULL. */
const struct sprof_object_record *object_of(struct session *s,
					    const struct stat *file);

/* Lets it go, and reads nothing. */
struct tower tower_spawn(struct session *s, const char *path);
/* Returns once its object has been announced. */
struct tower tower_start(struct session *s, const char *path);
/* From a deleted file, which is an object of its own. */
struct tower tower_start_copy(struct session *s);

/* These return the ioctl's result or a negative error number. */
int object_claim(struct session *s, uint32_t object);
int object_forget(struct session *s, uint32_t object);
int object_set_table(struct session *s, uint32_t object,
		     const struct sprof_rows *rows);
/* One rule for all of its code. */
int object_set_rule(struct session *s, uint32_t object, struct sprof_rule rule);

/* Claims and parses the file the first time. The vDSO's digest is empty. */
const struct digest *object_digest(struct session *s, uint32_t object);

/* The @count next samples that find the tower running its own code. */
GPtrArray *tower_samples(struct session *s, const struct tower *tower,
			 unsigned int count);

#endif
