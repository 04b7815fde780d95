// SPDX-License-Identifier: GPL-2.0
/* Any user can put any PID in a file's name, so each is checked against its owner. */
#include "calls/directory.h"

#include <sys/stat.h>

#define SEVERAL ((uid_t)-1)

struct claimants {
	uid_t user;
	bool any_good;
};

static int compare_pids(const void *a, const void *b, void *context)
{
	return (a > b) - (a < b);
}

static struct claimants *claimants_of(GTree *pids, const struct shm_file *entry)
{
	void *pid = GUINT_TO_POINTER(entry->pid);
	struct claimants *claimants = g_tree_lookup(pids, pid);

	if (!claimants) {
		claimants = g_new(struct claimants, 1);
		*claimants = (struct claimants){ .user = entry->uid };
		g_tree_insert(pids, pid, claimants);
	}
	return claimants;
}

static enum pid_owner owner_of(const struct shm_file *entry,
			       const struct claimants *claimants)
{
	g_autofree char *path = g_strdup_printf("/proc/%u", entry->pid);
	struct stat process;

	if (!entry->foreign)
		return PID_TRUSTED;
	if (!stat(path, &process))
		return process.st_uid == entry->uid ? PID_TRUSTED :
						      PID_CONTESTED;
	return claimants->user == SEVERAL ? PID_CONTESTED : PID_UNPROVEN;
}

static void drop_impostors(GArray *entries, GTree *pids)
{
	struct shm_file *all = (void *)entries->data;
	guint kept = 0;

	for (guint i = 0; i < entries->len; i++) {
		struct shm_file entry = all[i];

		if (entry.owner == PID_CONTESTED &&
		    claimants_of(pids, &entry)->any_good)
			continue;
		all[i] = all[kept];
		all[kept++] = entry;
	}
	g_array_set_size(entries, kept);
}

void pid_owner_check(GArray *entries, bool named)
{
	g_autoptr(GTree) pids =
		g_tree_new_full(compare_pids, NULL, NULL, g_free);
	struct shm_file *all = (void *)entries->data;

	for (guint i = 0; i < entries->len; i++) {
		struct claimants *claimants = claimants_of(pids, &all[i]);

		if (claimants->user != all[i].uid)
			claimants->user = SEVERAL;
		if (i)
			all[i].born = MAX(all[i].born, all[i - 1].born + 1);
	}
	for (guint i = 0; i < entries->len; i++) {
		struct claimants *claimants = claimants_of(pids, &all[i]);

		all[i].owner = owner_of(&all[i], claimants);
		claimants->any_good |= all[i].owner != PID_CONTESTED;
	}
	if (named)
		drop_impostors(entries, pids);
}
