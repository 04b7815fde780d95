/* SPDX-License-Identifier: GPL-2.0 */
/* The time of each thread by cause, from a selection that counts waits. */
#ifndef MODEL_ACTIVITY_H
#define MODEL_ACTIVITY_H

#include "model/select.h"

/* Running in either mode, and then the causes of waits in their own order. */
#define ACTIVITY_USER 0
#define ACTIVITY_KERNEL 1
#define ACTIVITY_WAIT(cause) (ACTIVITY_KERNEL + (cause))
#define ACTIVITY_CAUSES (ACTIVITY_WAIT(PROF_CAUSE_OTHER) + 1)

struct activity_time {
	uint64_t by_cause[ACTIVITY_CAUSES];
	uint64_t total;
};

/* One thread, however often it was renamed. Its names are the last. */
struct activity_thread {
	struct model_thread id;
	struct activity_time time;
	bool idle; /* so that its waiting explains nothing */
	GPtrArray *picks; /* NULL if it has none, as a waker may not */
};

/* The processes of one name. */
struct activity_process {
	const char *name;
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
	struct activity_thread **by_row; /* by the model's thread number */
	struct activity_thread *threads; /* the store for those */
};

struct activity *activity_create(const struct selection *selection);
void activity_destroy(struct activity *activity);

unsigned int activity_cause_of(const struct model_sample *sample);
const char *activity_cause_name(unsigned int cause);
void activity_add_time(struct activity_time *sum,
		       const struct activity_time *time);

/*
 * For a selection of running time: the percent that its threads waited, if that
 * is the larger part of the story; else 0.
 */
double activity_hidden_percent(const struct selection *selection);

#endif
