/* SPDX-License-Identifier: GPL-2.0 */
/* Which samples a view counts. A zeroed filter takes all that were running. */
#ifndef QUERY_FILTER_H
#define QUERY_FILTER_H

#include "model/model.h"
#include "query/clock_range.h"

enum filter_mode {
	FILTER_ANY_MODE,
	FILTER_USER,
	FILTER_KERNEL,
};

enum filter_irqs {
	FILTER_ANY_IRQS,
	FILTER_IRQS_ON,
	FILTER_IRQS_OFF,
};

/* A sample must pass every member that is set. Members are only lent. */
struct filter {
	char **hosts; /* patterns; these apply in loading, see load/load.h */
	const char *event; /* by default the first */
	bool wall; /* waits count too */
	/* With @wall. @pids, @tids and @comms then say where it starts; see path.h. */
	bool critical_path;
	enum filter_mode mode;
	enum filter_irqs irqs;
	GArray *pids; /* uint32_t */
	GArray *tids;
	char **comms; /* patterns for a thread's or its process's name */
	char **cgroups; /* patterns for its cgroup, or one above that */
	char **focus; /* patterns for code, as in query/patterns.h, that is on the stack */
	char **ignore; /* and for code that is not */
	uint8_t *cpus; /* as from units_parse_cpus() */
	uint64_t from;
	uint64_t until; /* excluded; 0 for no limit */
	/* Marks that stand for those two; see marks_resolve(). */
	const char *from_mark;
	const char *until_mark;
	struct clock_range clock; /* or clock times that do */
};

/* Whether it tells one task or mode from another, as tallies cannot. */
bool filter_picks_tasks(const struct filter *filter);
bool filter_picks_times(const struct filter *filter);
bool filter_narrows(const struct filter *filter);

/* Whether it has @pids, @tids or @comms; and whether @thread fits those that it has. */
bool filter_names_threads(const struct filter *filter);
bool filter_names_thread(const struct filter *filter,
			 const struct model_thread *thread);

/* By thread, and by stack: whether it passes. The caller frees them. */
bool *filter_threads(const struct filter *filter, const struct model *model);
bool *filter_stacks(const struct filter *filter, const struct model *model);

/* A sentence, with near names, for each name that @model lacks. */
GPtrArray *filter_check_names(const struct filter *filter,
			      const struct model *model);

bool filter_takes_cpu(const struct filter *filter, uint32_t cpu);

/*
 * The part of @amount, spread evenly from @since to @time, that falls in the
 * filter's time range. If the two are equal, that is all of it or none.
 */
uint64_t filter_clip(const struct filter *filter, uint64_t amount,
		     uint64_t since, uint64_t time);

static inline uint64_t filter_clip_sample(const struct filter *filter,
					  const struct model_sample *sample)
{
	if (!filter->from && !filter->until)
		return sample->weight;
	return filter_clip(filter, sample->weight, model_since(sample),
			   sample->time);
}

/* How much of @recording falls in that range. */
uint64_t filter_duration(const struct filter *filter,
			 const struct model_recording *recording);

/* Replaces the marks or the clock times in @filter by their times in @model. */
bool marks_resolve(const struct model *model, struct filter *filter,
		   GError **error);

/*
 * By stack: the samples in and below it, of any event or state, in the threads
 * that @filter takes. Stack 0 has them all. The caller frees it.
 */
uint32_t *filter_count_stacks(const struct model *model,
			      const struct filter *filter);

#endif
