// SPDX-License-Identifier: GPL-2.0
#include "record/cleanup.h"

#include <glib.h>
#include <signal.h>
#include <unistd.h>

static volatile struct {
	int directory;
	const char *name;
} files[NR_CLEANUPS];

/* Children inherit the handler, and none of the files. */
static pid_t owner;

static void remove_and_die(int number)
{
	for (int i = 0; i < NR_CLEANUPS && getpid() == owner; i++)
		if (files[i].name)
			unlinkat(files[i].directory, files[i].name, 0);
	signal(number, SIG_DFL);
	raise(number);
}

void cleanup_init(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
		if (signal(fatal[i], remove_and_die) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
}

void cleanup_set(enum cleanup_slot slot, int directory, const char *name)
{
	owner = getpid();
	files[slot].name = NULL;
	files[slot].directory = directory;
	files[slot].name = name;
}
