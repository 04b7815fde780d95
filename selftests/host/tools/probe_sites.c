// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: probe_sites EVENT [KALLSYMS]
 *
 * Prints the place and semaphore of each site that the recorder would probe, in
 * hex, and on standard error its caveat or why there is none.
 */
#include <stdio.h>

#include "record/events/probe.h"

int main(int argc, char **argv)
{
	g_autoptr(GArray) events = g_array_new(0, 0, sizeof(struct event));
	struct kallsyms *kallsyms = NULL;
	g_autoptr(GError) error = NULL;
	struct probe probe;

	if (argc > 2)
		kallsyms = kallsyms_read(argv[2], &error);
	if (!error && events_parse(argv[1], events, &error)) {
		probe_find(&probe, (struct event *)events->data, &kallsyms,
			   &error);
		for (guint i = 0; i < probe.sites->len; i++) {
			const struct sprof_site *site = &g_array_index(
				probe.sites, struct sprof_site, i);

			printf("%llx %llx\n", site->place, site->semaphore);
		}
		fputs(probe.caveat ?: "", stderr);
		probe_deinit(&probe);
	}
	kallsyms_destroy(kallsyms);
	if (error)
		fprintf(stderr, "%s\n", error->message);
	return !!error;
}
