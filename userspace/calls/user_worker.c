// SPDX-License-Identifier: GPL-2.0
/* A report is a series of struct outcome, each followed by its snapshot's parts. */
#include "calls/user_worker.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "helper/path_fd.h"

/* The helper's request. Its descriptors are the directory, a file of entries, and the report. */
struct task {
	struct shm_request request;
	char path[PATH_MAX];
};

struct entry {
	struct shm_file file;
	char name[NAME_MAX + 1];
};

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

static void run(const struct helper_request *request, int socket)
{
	struct task task = *(const struct task *)request->data;
	struct directory dir = { request->fds.fds[0], task.path };
	int entries = request->fds.fds[1], report = request->fds.fds[2];
	struct entry entry;
	bool ok = true;

	confine_make_expendable();
	task.request.dir = &dir;
	while (ok && move(entries, false, &entry, sizeof(entry))) {
		struct outcome outcome;

		entry.file.name = entry.name;
		read_shm(&task.request, &entry.file, &outcome);
		ok = move(report, true, &outcome, sizeof(outcome)) &&
		     (!outcome.snapshot.records ||
		      move_parts(report, true, &outcome.snapshot));
		snapshot_deinit(&outcome.snapshot);
	}
}

static const struct helper_type shm_reader = {
	.name = "profile-calls",
	.serve = run,
	.confinement = CONFINE_OFFLINE,
};

static bool write_entries(int fd, const GPtrArray *files)
{
	for (guint i = 0; i < files->len; i++) {
		struct entry entry = { *(struct shm_file *)files->pdata[i],
				       "" };

		g_strlcpy(entry.name, entry.file.name, sizeof(entry.name));
		if (!move(fd, true, &entry, sizeof(entry)))
			return false;
	}
	return !lseek(fd, 0, SEEK_SET);
}

static void start(struct user_worker *worker)
{
	struct task task = { worker->request, "" };
	int entries = memfd_create("entries", MFD_CLOEXEC);
	int report = memfd_create("report", MFD_CLOEXEC);
	struct helper_request request = {
		&task, sizeof(task),
		.fds = { 3, { worker->request.dir->fd, entries, report } }
	};

	g_strlcpy(task.path, worker->request.dir->path, sizeof(task.path));
	/* With an offset of its own, which the helper cannot move. */
	worker->report = path_fd_reopen(report, O_RDONLY);
	worker->helper = write_entries(entries, worker->entries) ?
				 helper_start(&shm_reader, &request, NULL) :
				 NULL;
	close(entries);
	close(report);
}

void user_workers_run(struct user_worker *workers, size_t count, int seconds)
{
	gint64 deadline;

	for (size_t i = 0; i < count; i++)
		start(&workers[i]);
	deadline = g_get_monotonic_time() / 1000 + seconds * 1000L;
	for (size_t i = 0; i < count; i++) {
		gint64 left = deadline - g_get_monotonic_time() / 1000;

		if (!workers[i].helper)
			continue;
		helper_wait(workers[i].helper, (int)MAX(left, 0));
		helper_abandon(workers[i].helper);
	}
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

bool user_worker_next(struct user_worker *worker, struct outcome *outcome)
{
	if (worker->report < 0)
		return false;
	if (move(worker->report, false, outcome, sizeof(*outcome)) &&
	    (!outcome->snapshot.records ||
	     read_parts(worker->report, &outcome->snapshot)))
		return true;
	close(worker->report);
	worker->report = -1;
	return false;
}
