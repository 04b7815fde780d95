// SPDX-License-Identifier: GPL-2.0
#include "view/render/waiting.h"

#include "analysis/elapsed.h"
#include "view/render/render.h"

#define WAITED_PERCENT 50 /* of the elapsed time */
#define BLOCKED_PERCENT 10 /* of the time of the active threads */

/* 0 if --wall would add nothing to @selection. */
static double measure(const struct selection *selection,
		      double (*percent_in)(const struct activity *activity))
{
	struct selection *wall = selection->waits_left_out ?
					 selection_with_waits(selection) :
					 NULL;
	struct activity *activity;
	double percent;

	if (!wall)
		return 0;
	activity = activity_create(wall);
	percent = percent_in(activity);
	activity_destroy(activity);
	selection_destroy(wall);
	return percent;
}

static double waited_percent(const struct activity *activity)
{
	struct elapsed elapsed;

	elapsed_divide(&elapsed, activity);
	return elapsed_waited_percent(&elapsed);
}

/* Waits for a CPU tell of the machine's load, and not of the program. */
static double blocked_percent(const struct activity *activity)
{
	const struct activity_time *time = &activity->time;
	uint64_t busy = activity_running(time) +
			time->by_cause[ACTIVITY_WAIT(PROF_CAUSE_RUNQUEUE)] +
			time->by_cause[ACTIVITY_WAIT(PROF_CAUSE_THROTTLED)];

	return percent_of(time->total - busy, time->total);
}

void waiting_print_share(const struct request *request, double percent,
			 const char *counter)
{
	if (percent > WAITED_PERCENT && !request->filter.wall)
		render_field(
			request, "Waiting",
			"%.0f%% of the time, which %s counts only with --wall",
			percent, counter);
}

void waiting_print(const struct request *request)
{
	/* A whole system always has threads that wait. */
	if (!activity_is_whole_system(request->selection))
		waiting_print_share(request,
				    measure(request->selection, waited_percent),
				    "this view");
}

void waiting_warn(const struct selection *selection)
{
	double percent = measure(selection, blocked_percent);

	if (percent >= BLOCKED_PERCENT)
		model_warn(
			selection->model,
			"only CPU time is compared, but the threads were blocked for %.0f%% of their time; add --wall to compare waits too",
			percent);
}
