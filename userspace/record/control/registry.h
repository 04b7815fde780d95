/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A user's recordings, in a directory that nobody else can enter:
 *
 *   NAME.sock  the socket of a running recorder
 *   NAME.last  the result of one that ended with nobody there to be told, or was killed
 *
 * A name is taken for just as long as its socket has a listener, so a recorder
 * that is killed leaves nothing that matters. Names change hands under a lock
 * on the directory.
 */
#ifndef RECORD_CONTROL_REGISTRY_H
#define RECORD_CONTROL_REGISTRY_H

#include <jansson.h>

#include "base/error.h"

#define REGISTRY_DEFAULT_NAME "default"

bool registry_check_name(const char *name, GError **error);

/* Returns a descriptor to close when done, or -1. */
int registry_lock(GError **error);

/* Returns a listening socket, or -1. */
int registry_claim(const char *name, GError **error);
void registry_release(const char *name, int listener);

/* Returns a socket, or -1; the code is ENOENT if no such recorder runs. */
int registry_connect(const char *name, GError **error);

/* The sorted names of recordings that run or have left a result. */
GStrv registry_list(GError **error);

void registry_save_result(const char *name, const json_t *result);
json_t *registry_load_result(const char *name);
void registry_drop_result(const char *name);

#endif
