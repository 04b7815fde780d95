// SPDX-License-Identifier: GPL-2.0
#include "record/cgroups.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Long before so much has come, the module announces an old one again. */
#define MAX_BYTES (16 * MIB)

static bool is_cgroup(const char *folder, uint64_t *id)
{
	struct statfs system;
	struct stat status;

	if (statfs(folder, &system) || system.f_type != CGROUP2_SUPER_MAGIC ||
	    stat(folder, &status) || !S_ISDIR(status.st_mode))
		return false;
	*id = status.st_ino;
	return true;
}

bool cgroup_find(const char *path, uint64_t *id, GError **error)
{
	/* The second is where systemd mounts version 2 beside version 1. */
	static const char *const roots[] = { CGROUP_ROOT,
					     CGROUP_ROOT "/unified" };

	if (g_str_has_prefix(path, "0::"))
		path += strlen("0::");
	if (is_cgroup(path, id))
		return true;
	for (size_t i = 0; *path && i < G_N_ELEMENTS(roots); i++) {
		g_autofree char *folder =
			g_build_filename(roots[i], path, NULL);

		if (is_cgroup(folder, id))
			return true;
	}
	return fail(
		error,
		"'%s' is no cgroup of version 2; give its folder, or what follows '0::' in /proc/PID/cgroup",
		path);
}

struct entry {
	GList link;
	uint64_t id;
	size_t bytes;
	char path[];
};

void cgroups_init(struct cgroups *cgroups)
{
	cgroups->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal,
						 NULL, g_free);
	g_queue_init(&cgroups->order);
	cgroups->bytes = 0;
}

void cgroups_deinit(struct cgroups *cgroups)
{
	g_hash_table_destroy(cgroups->entries);
}

static void forget(struct cgroups *cgroups, struct entry *entry)
{
	if (!entry)
		return;
	cgroups->bytes -= entry->bytes;
	g_queue_unlink(&cgroups->order, &entry->link);
	g_hash_table_remove(cgroups->entries, &entry->id);
}

void cgroups_add(struct cgroups *cgroups,
		 const struct sprof_cgroup_record *record)
{
	size_t size = record->head.size - record->head.fixed;
	size_t bytes = sizeof(struct entry) + size + 1;
	struct entry *entry = g_malloc0(bytes);

	entry->link.data = entry;
	entry->id = record->id;
	entry->bytes = bytes;
	memcpy(entry->path, (const char *)record + record->head.fixed, size);
	forget(cgroups, g_hash_table_lookup(cgroups->entries, &entry->id));
	cgroups->bytes += bytes;
	while (cgroups->bytes > MAX_BYTES)
		forget(cgroups, g_queue_peek_head(&cgroups->order));
	g_hash_table_insert(cgroups->entries, &entry->id, entry);
	g_queue_push_tail_link(&cgroups->order, &entry->link);
}

const char *cgroups_path(const struct cgroups *cgroups, uint64_t id)
{
	const struct entry *entry = g_hash_table_lookup(cgroups->entries, &id);

	return entry ? entry->path : NULL;
}
