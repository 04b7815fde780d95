// SPDX-License-Identifier: GPL-2.0
/* A report is a series of struct outcome, each followed by its snapshot's parts. */
#include "calls/deputy.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/expendable.h"

/* Moves all of @size bytes, in either direction. */
static bool move(int fd, bool out, void *data, size_t size)
{
	for (ssize_t n; size; data += n, size -= n) {
		n = out ? write(fd, data, size) : read(fd, data, size);
		if (n <= 0)
			return false;
	}
	return true;
}

static size_t records_size(const struct snapshot *snapshot)
{
	return snapshot->header.nr_records * sizeof(*snapshot->records);
}

static bool move_parts(int fd, bool out, const struct snapshot *snapshot)
{
	return move(fd, out, snapshot->names, snapshot->header.names_end) &&
	       move(fd, out, snapshot->records, records_size(snapshot));
}

static void run(struct deputy *deputy)
{
	bool ok = true;

	/* If it gets stuck, it must not keep a pipeline from ending. */
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		close(fd);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	become_expendable();
	for (guint i = 0; ok && i < deputy->entries->len; i++) {
		struct outcome outcome;

		visit_entry(&deputy->visit, deputy->entries->pdata[i],
			    &outcome);
		ok = move(deputy->report, true, &outcome, sizeof(outcome)) &&
		     (!outcome.snapshot.records ||
		      move_parts(deputy->report, true, &outcome.snapshot));
		snapshot_deinit(&outcome.snapshot);
	}
}

static void start(struct deputy *deputy)
{
	deputy->report = memfd_create("report", MFD_CLOEXEC);
	deputy->pid = deputy->report < 0 ? -1 : fork();
	if (deputy->pid)
		return;
	run(deputy);
	_exit(0);
}

/* Opened anew, since a deputy that is dying may still move the old offset. */
static void dismiss(struct deputy *deputy)
{
	g_autofree char *path =
		g_strdup_printf("/proc/self/fd/%d", deputy->report);
	int written = deputy->report;

	if (deputy->pid > 0) {
		kill(deputy->pid, SIGKILL);
		waitpid(deputy->pid, NULL, WNOHANG);
	}
	if (written < 0)
		return;
	deputy->report = open(path, O_RDONLY | O_CLOEXEC);
	close(written);
}

void deputies_run(struct deputy *deputies, size_t count, int seconds)
{
	int alive[2];

	for (size_t i = 0; i < count; i++) {
		deputies[i].pid = -1;
		deputies[i].report = -1;
	}
	if (!count || pipe2(alive, O_CLOEXEC))
		return;
	for (size_t i = 0; i < count; i++)
		start(&deputies[i]);
	/* It hangs up once the last of them has ended. */
	close(alive[1]);
	poll(&(struct pollfd){ .fd = alive[0] }, 1, seconds * 1000);
	close(alive[0]);
	for (size_t i = 0; i < count; i++)
		dismiss(&deputies[i]);
}

static bool read_parts(int fd, struct snapshot *snapshot)
{
	snapshot->names = g_try_malloc(snapshot->header.names_end);
	snapshot->records = g_try_malloc(records_size(snapshot));
	if (snapshot->names && snapshot->records &&
	    move_parts(fd, false, snapshot))
		return true;
	snapshot_deinit(snapshot);
	return false;
}

bool deputy_next(struct deputy *deputy, struct outcome *outcome)
{
	if (deputy->report < 0)
		return false;
	if (move(deputy->report, false, outcome, sizeof(*outcome)) &&
	    (!outcome->snapshot.records ||
	     read_parts(deputy->report, &outcome->snapshot)))
		return true;
	close(deputy->report);
	deputy->report = -1;
	return false;
}
