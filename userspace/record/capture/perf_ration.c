// SPDX-License-Identifier: GPL-2.0
#include "record/capture/perf_ration.h"

#define STACKS_PER_S 5000

void ration_init(struct ration *ration, const struct feed *feed,
		 uint32_t nr_cpus)
{
	*ration = (struct ration){ .feed = feed,
				   .nr_cpus = nr_cpus,
				   .counts = g_new0(uint32_t, nr_cpus) };
}

void ration_deinit(struct ration *ration)
{
	g_free(ration->counts);
}

static void pause_feed(struct ration *ration, bool paused)
{
	if (paused != ration->paused)
		feed_enable(ration->feed, !paused);
	ration->paused = paused;
}

static void renew(struct ration *ration, uint64_t time)
{
	if (time < ration->since + NS_PER_S)
		return;
	ration->since = time;
	ration->spent = false;
	memset(ration->counts, 0, ration->nr_cpus * sizeof(*ration->counts));
}

bool ration_spend(struct ration *ration, uint32_t cpu, uint64_t count,
		  uint64_t time)
{
	renew(ration, time);
	ration->counts[cpu] += count;
	if (ration->spent || ration->counts[cpu] <= STACKS_PER_S)
		return false;
	ration->spent = true;
	pause_feed(ration, true);
	return true;
}

void ration_resume(struct ration *ration, uint64_t now)
{
	renew(ration, now);
	pause_feed(ration, ration->spent);
}
