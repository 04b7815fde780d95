/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The critical path. At each tick, it starts from one thread and goes from each blocked
 * thread to the one that later woke it. Documentation/internals/design.md has the method.
 */
#ifndef QUERY_PATH_H
#define QUERY_PATH_H

#include "query/chain.h"
#include "query/filter.h"

/*
 * A stretch of the path. @sample is a copy of the last sample on the chain, with that
 * stretch as its span and its weight. If the thread has none, its stack is "[no sample]".
 */
struct path_piece {
	struct model_sample sample;
	uint32_t link; /* the last of the chain */
	bool borrowed; /* the stack is not that of this tick, but the nearest */
};

struct path {
	GArray *starts; /* uint32_t: the last row of each thread where it starts */
	GArray *links; /* struct path_link, from 1 */
	GArray *pieces; /* struct path_piece */
	struct attrs *attrs; /* of their samples */
	uint64_t elapsed; /* summed over @starts; the pieces add up to it */
	uint64_t period; /* the most that a tick stands for */
	uint64_t ticks;
	bool approximate; /* a recording has no shared ticks */
};

#define path_link(path, n) (&g_array_index((path)->links, struct path_link, n))

/* @filter gives the start and the times. @event measures time. */
struct path *path_create(const struct model *model, const struct filter *filter,
			 unsigned int event, GError **error);
void path_destroy(struct path *path);

/* @sample is that of a pick, in a selection that has a path. */
static inline const struct path_piece *
path_piece_of(const struct model_sample *sample)
{
	return (const struct path_piece *)sample;
}

/* A word that also serves as a JSON key. */
const char *path_step_name(enum path_step step);

#endif
