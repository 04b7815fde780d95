// SPDX-License-Identifier: GPL-2.0
#include "record/capture/perf_warnings.h"

#include "base/text.h"
#include "record/perf/switches.h"

/* Below this share of the CPU time, what the timers missed goes without a warning. */
#define UNSAMPLED_PERCENT 5

static const char *const texts[] = {
	[PERF_WARN_OTHER_USERS] =
		"some descendants belong to other users, and are not recorded; run this with sudo",
	[PERF_WARN_MAPPINGS_LOST] =
		"the buffer had no room for some mappings, so short processes may lack names and stacks; give a larger -m",
	[PERF_WARN_SWITCHES_LOST] =
		"the buffer had no room for some context switches, so waits or kernel time are missing; give a larger -m",
	[PERF_WARN_MANY_WAITS] =
		"there were so many waits that most short ones have no stack or cause; their time is all there",
	[PERF_WARN_NEW_CPU] =
		"a CPU came online during the recording, and was not sampled",
	[PERF_WARN_NO_PTRACE] =
		"some waits have no stacks, as this user may not read those processes' memory; run this with sudo, or 'sudo sysctl kernel.yama.ptrace_scope=0'",
	[PERF_WARN_STOLEN_TIME] =
		("the kernel's own count of system time is well below that in " SWITCHES_KERNEL_FRAME
		 ", which also gets the time that a virtual machine's host takes away; with sudo, the kernel is sampled"),
};

static void warn_once(struct capture *capture, const char *text)
{
	if (!g_ptr_array_find(capture->warnings, g_intern_string(text), NULL))
		capture_warn(capture, "%s", text);
}

void perf_warn(struct capture *capture, enum perf_warning warning)
{
	warn_once(capture, texts[warning]);
}

void perf_warn_of_observer(struct capture *capture,
			   const struct observer *observer)
{
	g_autofree char *name = NULL, *text = NULL;

	if (observer->refused)
		perf_warn(capture, PERF_WARN_NO_PTRACE);
	if (observer->doubts_kernel)
		perf_warn(capture, PERF_WARN_STOLEN_TIME);
	if (!observer->escaped)
		return;
	name = text_printable(observer->escaped);
	text = g_strdup_printf(
		"%s and its children are not recorded, as the kernel ends perf events at a setuid program; attach to it with sudo and -p",
		name);
	warn_once(capture, text);
}

static const char *list_lacks(const struct perf_events *events)
{
	if (events->access.kernel)
		return events->wait_period ? "wakers and stacks past 64 KiB" :
					     "stacks past 64 KiB";
	return events->wait_period ?
		       "kernel stacks, wakers and the stacks of short waits" :
		       "kernel stacks";
}

void perf_warn_of_limits(struct capture *capture,
			 const struct perf_events *events)
{
	capture->lacks = list_lacks(events);
	for (unsigned int i = 0; i < events->nr_feeds; i++) {
		const struct feed *feed = &events->feeds[i];
		const struct event *event;

		if (feed->kind != FEED_SAMPLES || events->access.kernel)
			continue;
		event = capture_event(capture, feed->stream.source);
		if (event->source == SPROF_SOURCE_COUNTER &&
		    !(event->flags & SPROF_COUNTER_NO_KERNEL))
			capture_warn(
				capture,
				"%s is counted only in user mode; for the kernel too, run this with sudo",
				event->name);
	}
	if (events->threads_missed)
		perf_warn(capture, PERF_WARN_OTHER_USERS);
}

void perf_warn_of_unsampled(struct capture *capture, struct decoder *decoder,
			    uint64_t timer_period)
{
	uint64_t taken = 0, unsampled = 0, all;

	switches_count_time(decoder, &taken, &unsampled);
	all = taken + unsampled;
	if (unsampled > 20 * timer_period &&
	    unsampled > all / 100 * UNSAMPLED_PERCENT)
		capture_warn(
			capture,
			"%.0f%% of the CPU time is in no sample, as a thread gets its first only after a whole period; short threads look too small, and a higher -f helps",
			100.0 * unsampled / all);
}
