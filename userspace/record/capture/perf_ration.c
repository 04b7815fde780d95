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

void ration_spend(struct ration *ration, uint32_t cpu, uint64_t count)
{
	ration->counts[cpu] += count;
	ration->spent |= ration->counts[cpu] > STACKS_PER_S;
}

bool ration_update(struct ration *ration, uint64_t now)
{
	if (now - ration->since >= NS_PER_S) {
		ration->since = now;
		ration->spent = false;
		memset(ration->counts, 0,
		       ration->nr_cpus * sizeof(*ration->counts));
	}
	if (ration->feed && ration->spent != ration->paused) {
		ration->paused = ration->spent;
		feed_enable(ration->feed, !ration->paused);
	}
	return ration->paused;
}
