/* SPDX-License-Identifier: GPL-2.0 */
/* The facts that answer "why was it slow" in one sentence. */
#ifndef ANALYSIS_VERDICT_H
#define ANALYSIS_VERDICT_H

#include "analysis/elapsed.h"

/* Some threads, which one phrase can name. */
struct culprits {
	const struct activity_thread
		*first; /* with the most time; NULL if none */
	const struct model_sample *sample; /* one of its heaviest */
	unsigned int threads; /* that it takes to account for most of @time */
	unsigned int lesser; /* all the others, if @first ran far more than any */
	unsigned int processes; /* of those threads */
	uint64_t time; /* summed over all threads */
};

struct verdict {
	struct elapsed elapsed;
	GPtrArray *stuck; /* struct activity_thread, longest stuck first */
	const struct pick
		*stall; /* the longest that activity_is_stall(), or NULL */
	const struct pick
		*longest; /* likewise, of active threads' waits for a peer */
	unsigned int spare; /* idle threads that waited for work */
};

void verdict_init(struct verdict *verdict, const struct activity *activity);
void verdict_deinit(struct verdict *verdict);

/* The threads whose samples gave @part its time. */
struct culprits culprits_of_part(const struct activity *activity,
				 const struct elapsed_part *part);

/* The active threads that spent time on @cause, whatever the others did meanwhile. */
struct culprits culprits_of_cause(const struct activity *activity,
				  unsigned int cause);

/* How long the wait of @pick took, with the tries that timed out before it. */
uint64_t verdict_wait_length(const struct activity *activity,
			     const struct pick *pick);

#endif
