// SPDX-License-Identifier: GPL-2.0
#include "calls/read_shm.h"

#include <errno.h>
#include <unistd.h>

static bool take(struct shm_request *request, int fd, struct outcome *outcome,
		 GError **error)
{
	struct snapshot *snapshot = &outcome->snapshot;
	bool taken;

	if (!snapshot_read_header(fd, &snapshot->header, error))
		return false;
	if (!snapshot->header.magic)
		return true;
	taken = snapshot_take(snapshot, fd, request->room, error);
	if (!taken && (*error)->code != SNAPSHOT_TOO_LARGE)
		return false;
	g_clear_error(error);
	/* Its names may have grown meanwhile. */
	outcome->size = snapshot_size(&snapshot->header);
	if (!taken || outcome->size > request->room) {
		snapshot_deinit(snapshot);
		outcome->kind = OUTCOME_TOO_LARGE;
		return true;
	}
	request->room -= outcome->size;
	outcome->kind = snapshot->live ? OUTCOME_LIVE : OUTCOME_ENDED;
	return true;
}

static bool reset(const struct directory *dir, const char *name, int fd,
		  struct outcome *outcome, GError **error)
{
	struct cprof_header header;

	outcome->kind = snapshot_is_live(fd) ? OUTCOME_LIVE : OUTCOME_ENDED;
	if (outcome->kind == OUTCOME_ENDED)
		return !unlinkat(dir->fd, name, 0) || errno == ENOENT ||
		       fail_errno(error, "cannot remove its shared memory");
	return snapshot_read_header(fd, &header, error) &&
	       (!header.magic || snapshot_reset(fd, error));
}

void read_shm(struct shm_request *request, const struct shm_file *entry,
	      struct outcome *outcome)
{
	g_autoptr(GError) error = NULL;
	int fd = directory_open_entry(request->dir, entry, &error);

	memset(outcome, 0, sizeof(*outcome));
	if (fd >= 0) {
		if (request->resetting)
			reset(request->dir, entry->name, fd, outcome, &error);
		else
			take(request, fd, outcome, &error);
		close(fd);
	}
	if (!error)
		return;
	snapshot_deinit(&outcome->snapshot);
	outcome->kind = OUTCOME_FAILED;
	g_strlcpy(outcome->problem, error->message, sizeof(outcome->problem));
}
