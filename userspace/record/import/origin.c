// SPDX-License-Identifier: GPL-2.0
#include "record/import/origin.h"

#include <sys/utsname.h>

/* perf creates its file at least this long before the first record. */
#define STARTING ((int64_t)(10 * NS_PER_MS))

/* How long perf may take over its file after the last record. */
#define FINISHING ((int64_t)(60 * NS_PER_S))

/* perf's clock counts from the boot, as CLOCK_MONOTONIC does, but NTP does not steer it. */
#define DRIFT_ONE_IN 1000
#define CLOCK_OFFSET ((int64_t)(50 * NS_PER_MS))

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return date_of(now.tv_sec, now.tv_nsec);
}

static int64_t epoch_of(clockid_t clock)
{
	return read_clock(CLOCK_REALTIME) - read_clock(clock);
}

/* Each suspend has made the epoch of CLOCK_MONOTONIC later than that of the boot. */
static bool is_this_boot(int64_t epoch, int64_t last)
{
	int64_t slack = FINISHING + last / DRIFT_ONE_IN;

	return last && epoch >= epoch_of(CLOCK_BOOTTIME) - slack &&
	       epoch <= epoch_of(CLOCK_MONOTONIC) + slack;
}

/* Only the file that perf wrote, or a copy that keeps its time, dates the recording. */
static int64_t find_epoch(const struct survey *survey,
			  const struct origin *origin)
{
	const struct perf_data *file = survey->file;
	int64_t lasted = survey->last - survey->first, epoch = 0, boot;

	if (file->epoch || !survey->last)
		return file->epoch;
	if (file->created > file->written)
		epoch = origin->latest_epoch;
	else if (file->created &&
		 file->written - file->created > lasted + STARTING)
		epoch = file->created - (int64_t)survey->first;
	if (!origin->same_boot)
		return epoch;
	boot = epoch_of(CLOCK_MONOTONIC) + CLOCK_OFFSET;
	return MIN(origin->latest_epoch, MAX(epoch, boot));
}

static bool is_arch(const char *recorded, const char *machine)
{
	return !recorded || !strcmp(recorded, machine) ||
	       (!strcmp(recorded, "arm64") && !strcmp(machine, "aarch64"));
}

struct origin origin_find(const struct survey *survey)
{
	const struct perf_data *file = survey->file;
	struct origin origin = {};
	struct utsname here;

	uname(&here);
	origin.same_host = !g_strcmp0(file->host, here.nodename);
	origin.same_arch = is_arch(file->arch, here.machine);
	origin.latest_epoch = file->epoch ?:
					    file->written - (int64_t)survey->last;
	origin.same_boot = origin.same_host && origin.same_arch &&
			   !g_strcmp0(file->release, here.release) &&
			   is_this_boot(origin.latest_epoch, survey->last);
	origin.epoch = find_epoch(survey, &origin);
	return origin;
}
