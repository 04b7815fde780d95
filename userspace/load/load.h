/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOAD_LOAD_H
#define LOAD_LOAD_H

#include "model/model.h"

static inline bool model_is_stdin(const char *path)
{
	return !strcmp(path, "-");
}

/*
 * Looks at each input first. For another tool's recording, it closes *@fd, sets it to a
 * file in memory that holds the same as a profile, and sets @converted.
 */
typedef bool model_convert_fn(void *context, int *fd, bool *converted,
			      GError **error);

/* For every later load. The converter needs the recorder, which is a layer above. */
void model_set_converter(model_convert_fn *convert, void *context);

/*
 * The sum of the files in the NULL-terminated @paths. A cut or damaged file
 * gives what is intact, and a line in the model's warnings; so does an empty one,
 * unless all are. Unless @hosts is NULL, the recordings of hosts that match none
 * of those patterns are left out.
 */
struct model *model_load_hosts(char *const *paths, char *const *hosts,
			       GError **error);

static inline struct model *model_load(char *const *paths, GError **error)
{
	return model_load_hosts(paths, NULL, error);
}

/*
 * Called whenever all that the file holds has been read; true reads on. It must
 * take the samples and tallies out of @model, which is NULL until there is one.
 */
typedef bool model_follow_fn(void *context, struct model *model);

/* Reads the one recording in @fd as it grows. @name is for messages. */
bool model_follow(int fd, const char *name, model_follow_fn *follow,
		  void *context, GError **error);

#endif
