// SPDX-License-Identifier: GPL-2.0
#include "calls/claims.h"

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

static struct claimants *claimants_of(GTree *pids,
				      const struct folder_entry *entry)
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

static enum claim judge(const struct folder_entry *entry,
			const struct claimants *claimants)
{
	g_autofree char *path = g_strdup_printf("/proc/%u", entry->pid);
	struct stat process;

	if (!entry->foreign)
		return CLAIM_BELIEVED;
	if (!stat(path, &process))
		return process.st_uid == entry->uid ? CLAIM_BELIEVED :
						      CLAIM_CONTESTED;
	return claimants->user == SEVERAL ? CLAIM_CONTESTED : CLAIM_UNPROVEN;
}

static void drop_impostors(GArray *entries, GTree *pids)
{
	struct folder_entry *all = (void *)entries->data;
	guint kept = 0;

	for (guint i = 0; i < entries->len; i++) {
		struct folder_entry entry = all[i];

		if (entry.claim == CLAIM_CONTESTED &&
		    claimants_of(pids, &entry)->any_good)
			continue;
		all[i] = all[kept];
		all[kept++] = entry;
	}
	g_array_set_size(entries, kept);
}

void claims_judge(GArray *entries, bool named)
{
	g_autoptr(GTree) pids =
		g_tree_new_full(compare_pids, NULL, NULL, g_free);
	struct folder_entry *all = (void *)entries->data;

	for (guint i = 0; i < entries->len; i++) {
		struct claimants *claimants = claimants_of(pids, &all[i]);

		if (claimants->user != all[i].uid)
			claimants->user = SEVERAL;
		if (i)
			all[i].born = MAX(all[i].born, all[i - 1].born + 1);
	}
	for (guint i = 0; i < entries->len; i++) {
		struct claimants *claimants = claimants_of(pids, &all[i]);

		all[i].claim = judge(&all[i], claimants);
		claimants->any_good |= all[i].claim != CLAIM_CONTESTED;
	}
	if (named)
		drop_impostors(entries, pids);
}
