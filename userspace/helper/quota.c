// SPDX-License-Identifier: GPL-2.0
#include "helper/quota.h"

#include <glib.h>
#include <string.h>

struct entry {
	struct quota_key key; /* first, so that an entry is its own key */
	struct quota used;
};

static GHashTable *entries;

static guint hash_key(const void *data)
{
	const struct quota_key *key = data;

	return g_direct_hash(key->type) + key->user * 65599 + key->mount;
}

static gboolean same_key(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct quota_key));
}

struct quota quota_of(struct quota_key key)
{
	const struct entry *entry =
		entries ? g_hash_table_lookup(entries, &key) : NULL;

	return entry ? entry->used : (struct quota){};
}

static void add(struct quota_key key, struct quota change)
{
	struct entry entry = { key, quota_of(key) };

	entry.used.waiting += change.waiting;
	entry.used.running += change.running;
	entry.used.released += change.released;
	if (entry.used.waiting || entry.used.running || entry.used.released)
		g_hash_table_add(entries, g_memdup2(&entry, sizeof(entry)));
	else
		g_hash_table_remove(entries, &key);
}

void quota_add(struct quota_key key, struct quota change)
{
	if (!entries)
		entries =
			g_hash_table_new_full(hash_key, same_key, g_free, NULL);
	add(key, change);
	key.mount = QUOTA_ANY;
	add(key, change);
	key.user = QUOTA_ANY;
	add(key, change);
}
