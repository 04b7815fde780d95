// SPDX-License-Identifier: GPL-2.0
/* profile list: the events that this machine really lets the module sample. */
#include <stdlib.h>

#include "cmd/profile/profile.h"
#include "record/sources.h"

static void print_row(const char *name, const char *text)
{
	printf("  %-27s %s\n", name, text);
}

static bool list_events(struct device *device)
{
	g_autoptr(GArray) all = events_all();
	bool hardware = false;

	puts("Events for -e, and their sources:");
	for (guint i = 0; i < all->len; i++) {
		const struct event *event =
			&g_array_index(all, struct event, i);
		const char *source = sources_try_event(device, event);

		if (!source)
			continue;
		print_row(event->name, source);
		hardware |= event->source == SPROF_SOURCE_COUNTER &&
			    !event_is_software(event);
	}
	return hardware;
}

int run_list(struct options *options)
{
	g_autofree char *stalls = NULL;
	GError *error = NULL;
	struct device device;

	if (!device_open(&device, &error) ||
	    !device_set_up_bare(&device, &error))
		die(EXIT_FAILURE, "%s", error->message);
	if (list_events(&device))
		print_row("rNNNN",
			  "any counter, by the CPU's own number in hex");
	else
		puts("There are no hardware counters here, as in most virtual machines.");

	stalls = sources_try_stalls(&device);
	puts("\nOptions:");
	print_row("--nmi", sources_try_nmi(&device) ?: "not available");
	print_row("--stalls", stalls ?: "not measured");
	device_close(&device);
	return EXIT_SUCCESS;
}
