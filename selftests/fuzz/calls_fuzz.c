// SPDX-License-Identifier: GPL-2.0
/* The input is a process's shared memory, which is saved as a profile and reset. */
#include <sys/file.h>
#include <unistd.h>

#include "base/units.h"
#include "calls/calls.h"
#include "calls/snapshot.h"
#include "fuzz/support/fuzz.h"

/* A header can claim a million empty records, which only take time. */
#define ROOM (64 * KIB)

static void save(struct snapshot snapshot)
{
	json_auto_t *description = json_pack("{ss}", "kind", "calls");
	struct collection collection;
	int fd = fuzz_file(NULL, 0);
	struct saved saved;
	uint64_t calls = 0;

	for (uint32_t i = 1; i < snapshot.header.nr_records; i++)
		if (is_path(&snapshot.records[i]))
			calls += snapshot.records[i].now.calls;
	collection_init(&collection);
	g_array_append_val(collection.snapshots, snapshot);
	require(calls_save(&collection, fd, description, &saved, NULL));
	require(saved.calls == calls || collection.uncounted);
	require(fuzz_read_back(fd) <= 2 * saved.paths);
	collection_deinit(&collection);
	close(fd);
}

static void reset(int fd)
{
	struct snapshot snapshot = {};

	if (snapshot_reset(fd, NULL))
		snapshot_take(&snapshot, fd, ROOM, NULL);
	snapshot_deinit(&snapshot);
}

/* Holds the lock that tells readers that the process is alive. */
static int come_alive(int fd)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
	int process = open(path, O_RDONLY | O_CLOEXEC);

	require(!flock(process, LOCK_EX));
	return process;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = fuzz_file(data, size);
	int process = size % 2 ? come_alive(fd) : -1;
	g_autoptr(GError) error = NULL;
	struct snapshot snapshot;

	if (snapshot_take(&snapshot, fd, ROOM, &error)) {
		save(snapshot);
		reset(fd);
	} else {
		require(error);
		snapshot_deinit(&snapshot);
	}
	if (process >= 0)
		close(process);
	close(fd);
	return 0;
}
