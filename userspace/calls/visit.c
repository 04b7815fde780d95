// SPDX-License-Identifier: GPL-2.0
#include "calls/visit.h"

#include <errno.h>
#include <unistd.h>

static bool take(struct visit *visit, int fd, struct outcome *outcome,
		 GError **error)
{
	struct snapshot *snapshot = &outcome->snapshot;
	bool taken;

	if (!snapshot_read_header(fd, &snapshot->header, error))
		return false;
	if (!snapshot->header.magic)
		return true;
	taken = snapshot_take(snapshot, fd, visit->room, error);
	if (!taken && (*error)->code != SNAPSHOT_TOO_LARGE)
		return false;
	g_clear_error(error);
	/* Its names may have grown meanwhile. */
	outcome->size = snapshot_size(&snapshot->header);
	if (!taken || outcome->size > visit->room) {
		snapshot_deinit(snapshot);
		outcome->kind = OUTCOME_TOO_LARGE;
		return true;
	}
	visit->room -= outcome->size;
	outcome->kind = snapshot->live ? OUTCOME_LIVE : OUTCOME_ENDED;
	return true;
}

static bool reset(const struct folder *folder, const char *name, int fd,
		  struct outcome *outcome, GError **error)
{
	struct cprof_header header;

	outcome->kind = snapshot_is_live(fd) ? OUTCOME_LIVE : OUTCOME_ENDED;
	if (outcome->kind == OUTCOME_ENDED)
		return !unlinkat(folder->fd, name, 0) || errno == ENOENT ||
		       fail_errno(error, "cannot remove its shared memory");
	return snapshot_read_header(fd, &header, error) &&
	       (!header.magic || snapshot_reset(fd, error));
}

void visit_entry(struct visit *visit, const struct folder_entry *entry,
		 struct outcome *outcome)
{
	g_autoptr(GError) error = NULL;
	int fd = folder_open_entry(visit->folder, entry, &error);

	memset(outcome, 0, sizeof(*outcome));
	if (fd >= 0) {
		if (visit->resetting)
			reset(visit->folder, entry->name, fd, outcome, &error);
		else
			take(visit, fd, outcome, &error);
		close(fd);
	}
	if (!error)
		return;
	snapshot_deinit(&outcome->snapshot);
	outcome->kind = OUTCOME_FAILED;
	g_strlcpy(outcome->problem, error->message, sizeof(outcome->problem));
}
