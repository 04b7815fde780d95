// SPDX-License-Identifier: GPL-2.0
#include "record/syncer.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/held.h"
#include "record/sandbox.h"

void sync_names(int folder)
{
	int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return;
	fsync(fd);
	close(fd);
}

/*
 * Through a descriptor of its own: the recorder's carries the lock, and must be
 * the one to hear of a failed write, which each is told only once.
 */
static void run(int shared, int folder, pid_t recorder)
{
	int fd = held_reopen(shared, O_RDONLY | O_NONBLOCK);
	int needed[] = { fd, folder };

	sandbox_close_others(needed, G_N_ELEMENTS(needed));
	prctl(PR_SET_NAME, "profile-sync");
	if (fd < 0 || setsid() < 0 || chdir("/") ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != recorder)
		return;
	fdatasync(fd);
	sync_names(folder);
	for (;;) {
		sleep(SYNC_SECONDS);
		fdatasync(fd);
	}
}

pid_t syncer_start(int fd, int folder)
{
	pid_t recorder = getpid(), syncer = fork();

	if (syncer)
		return syncer;
	run(fd, folder, recorder);
	_exit(EXIT_FAILURE);
}

/* It keeps the mount busy until it has gone. */
void syncer_stop(pid_t syncer)
{
	if (syncer > 0 && !kill(syncer, SIGKILL))
		waitpid(syncer, NULL, 0);
}
