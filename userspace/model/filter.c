// SPDX-License-Identifier: GPL-2.0
#include "model/filter.h"

#include "base/units.h"

bool filter_picks_tasks(const struct filter *filter)
{
	return filter->pids || filter->tids || filter->comms || filter->mode;
}

bool filter_narrows(const struct filter *filter)
{
	return filter_picks_tasks(filter) || filter->cpus || filter->from ||
	       filter->until;
}

static bool has_id(const GArray *ids, uint32_t id)
{
	for (size_t i = 0; i < ids->len; i++)
		if (g_array_index(ids, uint32_t, i) == id)
			return true;
	return false;
}

static bool has_name(char *const *patterns, const struct prof_thread *thread)
{
	for (; *patterns; patterns++)
		if (g_pattern_match_simple(*patterns, thread->name) ||
		    g_pattern_match_simple(*patterns, thread->process))
			return true;
	return false;
}

bool filter_takes_thread(const struct filter *filter,
			 const struct prof_thread *thread)
{
	return (!filter->pids || has_id(filter->pids, thread->pid)) &&
	       (!filter->tids || has_id(filter->tids, thread->tid)) &&
	       (!filter->comms || has_name(filter->comms, thread));
}

bool filter_takes_cpu(const struct filter *filter, uint32_t cpu)
{
	return !filter->cpus ||
	       (cpu < UNITS_MAX_CPUS && filter->cpus[cpu / 8] >> cpu % 8 & 1);
}

/* The part of @amount that lies before @moment. */
static uint64_t part_before(uint64_t moment, uint64_t amount, uint64_t since,
			    uint64_t time)
{
	if (moment <= since)
		return 0;
	if (moment >= time)
		return amount;
	return (unsigned __int128)amount * (moment - since) / (time - since);
}

/* A difference of parts, so that adjoining ranges add up exactly. */
uint64_t filter_clip(const struct filter *filter, uint64_t amount,
		     uint64_t since, uint64_t time)
{
	uint64_t upto = filter->until ? part_before(filter->until, amount,
						    since, time) :
					amount;

	return upto - part_before(filter->from, amount, since, time);
}
