// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cmd/profile/profile.h"

static struct {
	int number;
	sighandler_t ours;
	sighandler_t inherited;
} dispositions[] = {
	/* A failed write is an error to report. */
	{ .number = SIGPIPE, .ours = SIG_IGN },
	{ .number = SIGXFSZ, .ours = SIG_IGN },
	/* Ignoring this would discard the children's exit statuses. */
	{ .number = SIGCHLD, .ours = SIG_DFL },
};

void signals_prepare(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(dispositions); i++)
		dispositions[i].inherited =
			signal(dispositions[i].number, dispositions[i].ours);
}

void signals_restore(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(dispositions); i++)
		signal(dispositions[i].number, dispositions[i].inherited);
}

int signals_catch(void)
{
	static const int caught[] = { SIGHUP,  SIGINT,	SIGQUIT, SIGTERM,
				      SIGUSR1, SIGUSR2, SIGCHLD };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(caught); i++)
		sigaddset(&set, caught[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC);
}

static struct {
	int folder;
	char name[NAME_MAX + 1];
} unfinished;

static void remove_and_die(int number)
{
	unlinkat(unfinished.folder, unfinished.name, 0);
	signal(number, SIG_DFL);
	raise(number);
}

void signals_remove_at_death(int folder, const char *name)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	unfinished.folder = folder;
	g_strlcpy(unfinished.name, name, sizeof(unfinished.name));
	for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
		if (signal(fatal[i], remove_and_die) == SIG_IGN)
			signal(fatal[i], SIG_IGN);
}
