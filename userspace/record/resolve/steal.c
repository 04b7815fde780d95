// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/steal.h"

#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"

/* /proc/stat is slow to format on a large machine. */
#define STRETCH (10 * NS_PER_S)

/* Every host takes a moment now and then. */
#define LEAST_PERCENT 10
#define LEAST_MS 500

/* The figures on the first line of /proc/stat. */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	NR_TIMES
};

static bool read_times(struct steal *steal)
{
	g_autofree char *text = NULL;
	uint64_t times[NR_TIMES];
	char *at;

	if (!g_file_get_contents("/proc/stat", &text, NULL, NULL) ||
	    !g_str_has_prefix(text, "cpu "))
		return false;
	at = text + strlen("cpu ");
	for (int i = 0; i < NR_TIMES; i++)
		times[i] = g_ascii_strtoull(at, &at, 10);
	steal->stolen = times[STEAL];
	steal->busy = times[USER] + times[NICE] + times[SYSTEM] + times[IRQ] +
		      times[SOFTIRQ] + times[STEAL];
	return true;
}

void steal_start(struct steal *steal)
{
	steal->watching = read_times(steal);
}

uint64_t steal_count_spells(struct steal *steal, uint64_t elapsed, bool ended)
{
	const struct steal before = *steal;
	int64_t busy, stolen;

	if (!steal->watching || (!ended && elapsed < steal->since + STRETCH))
		return steal->spells;
	steal->since = elapsed;
	steal->watching = read_times(steal) && !ended;
	busy = steal->busy - before.busy;
	stolen = steal->stolen - before.stolen;
	steal->spells += stolen * 1000 >= LEAST_MS * sysconf(_SC_CLK_TCK) &&
			 stolen * 100 >= LEAST_PERCENT * busy;
	return steal->spells;
}
