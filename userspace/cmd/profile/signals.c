// SPDX-License-Identifier: GPL-2.0
#include <sys/signalfd.h>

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
