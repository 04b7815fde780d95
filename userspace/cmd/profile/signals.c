// SPDX-License-Identifier: GPL-2.0
#include <sys/prctl.h>
#include <unistd.h>

#include "cmd/profile/profile.h"
#include "record/cleanup.h"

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
	cleanup_init();
}

void signals_restore(void)
{
	for (size_t i = 0; i < G_N_ELEMENTS(dispositions); i++)
		signal(dispositions[i].number, dispositions[i].inherited);
}

int signals_catch(GError **error)
{
	/* Job control stops and continues this process with the rest of its group. */
	static const int left[] = { SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU };
	sigset_t set;
	int fd;

	sigfillset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(left); i++)
		sigdelset(&set, left[i]);
	sigprocmask(SIG_BLOCK, &set, NULL);
	fd = signalfd(-1, &set, SFD_CLOEXEC);
	if (fd < 0)
		fail_errno(error, "cannot catch signals");
	return fd;
}

bool signals_read(int signals, struct signalfd_siginfo *info)
{
	if (read(signals, info, sizeof(*info)) < 0)
		return false;
	/* A failed write, or a limit on CPU time, is this process's own affair. */
	return (pid_t)info->ssi_pid != getpid() &&
	       !(info->ssi_signo == SIGXCPU && info->ssi_code == SI_KERNEL);
}

bool signals_mean_stop(int number)
{
	return number != SIGCHLD && number != SIGWINCH && number != SIGURG &&
	       number != SIGPIPE && number != SIGXFSZ;
}

void signals_die_of(int number)
{
	sigset_t set;

	fflush(NULL);
	/* A core of this process would overwrite the command's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	raise(number);
	sigemptyset(&set);
	sigaddset(&set, number);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
}
