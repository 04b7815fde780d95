/* SPDX-License-Identifier: GPL-2.0 */
/* The time of each thread by cause, from a selection that counts waits. */
#ifndef ANALYSIS_ACTIVITY_H
#define ANALYSIS_ACTIVITY_H

#include "model/waits.h"
#include "query/selection.h"

/*
 * Running in either mode, then the causes of waits in their own order, and then the
 * kinds of wait that files have under "lock", which here is only a lock with a holder.
 */
#define ACTIVITY_USER 0
#define ACTIVITY_KERNEL 1
#define ACTIVITY_WAIT(cause) (ACTIVITY_KERNEL + (cause))
#define ACTIVITY_COARSE_CAUSES ACTIVITY_WAIT(PROF_CAUSE_LIMIT)
#define ACTIVITY_KIND(kind) (ACTIVITY_COARSE_CAUSES - WAIT_GIL + (kind))
#define ACTIVITY_CAUSES ACTIVITY_KIND(WAIT_KINDS)

/* Only a recording of the whole system has the last two. */
enum activity_role {
	ACTIVITY_PROGRAM,
	ACTIVITY_KTHREAD,
	ACTIVITY_SPROF,
};

struct activity_time {
	uint64_t by_cause[ACTIVITY_CAUSES];
	uint64_t total;
};

/* One thread, however often it was renamed. Its names are the last. */
struct activity_thread {
	struct model_thread id;
	struct activity_time time;
	bool idle; /* its waits are left out of the percentages */
	enum activity_role role;
	const struct pick
		*stuck; /* a long wait that held it up at the end, or NULL */
	GPtrArray *picks; /* NULL if it has none, as a waker may not */
};

/* The processes of one name. */
struct activity_process {
	const char *name;
	enum activity_role role;
	GPtrArray *members; /* a struct model_thread of each */
	GPtrArray *active; /* struct activity_thread, longest first */
	GPtrArray *idle;
	struct activity_time time; /* of the active threads */
	struct activity_time idle_time;
};

struct activity {
	const struct selection *selection;
	GPtrArray *processes; /* by their active time, longest first */
	struct activity_time time; /* of all active threads */
	struct activity_thread *threads; /* by the identity of a model's thread */
	GPtrArray *all; /* those of them that have picks, longest first */
	bool whole_system; /* see activity_is_whole_system() */
};

static inline struct activity_thread *
activity_thread(const struct activity *activity, uint32_t row)
{
	return &activity->threads[model_thread(activity->selection->model, row)
					  ->identity];
}

struct activity *activity_create(const struct selection *selection);
void activity_destroy(struct activity *activity);

/* Whether it was recorded, and no filter picks tasks. Only then is sprof told apart. */
bool activity_is_whole_system(const struct selection *selection);
bool activity_is_sprof(const char *process);

/* Part of activity_create(), in idle.c. */
void activity_find_idle(const struct activity *activity);

unsigned int activity_cause_of(const struct model_sample *sample);
/* The cause as files and JSON have it, where "lock" is of any kind. */
unsigned int activity_coarse(unsigned int cause);
const char *activity_cause_name(unsigned int cause);
void activity_add_time(struct activity_time *sum,
		       const struct activity_time *time);

static inline uint64_t activity_running(const struct activity_time *time)
{
	return time->by_cause[ACTIVITY_USER] + time->by_cause[ACTIVITY_KERNEL];
}

/* Whether @wait is of a kind that no thread chooses: for a lock, a disk or a page. */
bool activity_is_held_up(const struct model_sample *wait);

/* These facts are for the web page, which judges each selection's threads itself. */
bool activity_may_be_dying(const struct model_sample *sample);
bool activity_may_be_stuck(const struct model *model,
			   const struct model_sample *wait);
bool activity_is_exchange(const struct model *model,
			  const struct model_sample *wait);
bool activity_leads_command(const struct model *model,
			    const struct activity_thread *thread);

/* Whether @pick is one wait for a lock that took a large part of the duration. */
bool activity_is_stall(const struct activity *activity,
		       const struct pick *pick);

#endif
