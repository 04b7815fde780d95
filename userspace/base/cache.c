// SPDX-License-Identifier: GPL-2.0
#include "base/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/units.h"

#define DEFAULT_PATH "/var/cache/sprof"

/* What the smallest entry counts as, so that their number is bounded too. */
#define LEAST_COST (64 * KIB)

struct entry {
	char *name;
	uint64_t cost;
	uint64_t used;
};

static const char *top_path(void)
{
	return getenv("SPROF_CACHE_PATH") ?: DEFAULT_PATH;
}

char *cache_path(const char *kind, const char *name)
{
	return *top_path() ? g_build_filename(top_path(), kind, name, NULL) :
			     NULL;
}

static int open_own_folder(int parent, const char *name)
{
	bool made = !mkdirat(parent, name, 0700);
	int fd = openat(parent, name,
			O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && status.st_uid == geteuid() &&
	    !(status.st_mode & 022) && !faccessat(fd, ".", W_OK, AT_EACCESS) &&
	    (!made || !fchmod(fd, 0711)))
		return fd;
	close(fd);
	return -1;
}

bool cache_init(struct cache *cache, const char *kind, uint64_t limit)
{
	int top = open_own_folder(AT_FDCWD, top_path());

	*cache = (struct cache){ -1, limit };
	if (top < 0)
		return false;
	cache->folder = open_own_folder(top, kind);
	close(top);
	return cache->folder >= 0;
}

void cache_deinit(struct cache *cache)
{
	if (cache->folder >= 0)
		close(cache->folder);
}

int cache_open(const struct cache *cache, const char *name)
{
	int fd = openat(cache->folder, name, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		futimens(fd, NULL);
	return fd;
}

/* The profile may be on the same disk, and comes first. */
bool cache_has_room(const struct cache *cache, uint64_t size)
{
	struct statvfs disk;

	return size <= cache->limit / 2 && !fstatvfs(cache->folder, &disk) &&
	       disk.f_bavail * disk.f_frsize >=
		       size + MIN(disk.f_blocks * disk.f_frsize / 10, GIB);
}

static void clear_entry(void *entry)
{
	g_free(((struct entry *)entry)->name);
}

static int newest_first(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->used < b->used) - (a->used > b->used);
}

static GArray *list_entries(const struct cache *cache)
{
	GArray *entries = g_array_new(false, false, sizeof(struct entry));
	DIR *folder = fdopendir(openat(cache->folder, ".", O_CLOEXEC));
	const struct dirent *found;
	struct stat status;

	g_array_set_clear_func(entries, clear_entry);
	if (!folder)
		return entries;
	while ((found = readdir(folder))) {
		struct entry entry;

		if (fstatat(cache->folder, found->d_name, &status,
			    AT_SYMLINK_NOFOLLOW) ||
		    S_ISDIR(status.st_mode))
			continue;
		entry = (struct entry){
			g_strdup(found->d_name),
			MAX((uint64_t)status.st_size, LEAST_COST),
			status.st_mtim.tv_sec * NS_PER_S +
				status.st_mtim.tv_nsec,
		};
		g_array_append_val(entries, entry);
	}
	closedir(folder);
	g_array_sort(entries, newest_first);
	return entries;
}

/* This also clears away, in time, what a writer that was killed has left. */
static void trim(const struct cache *cache)
{
	g_autoptr(GArray) entries = list_entries(cache);
	uint64_t total = 0;

	for (size_t i = 0; i < entries->len; i++) {
		const struct entry *entry =
			&g_array_index(entries, struct entry, i);

		total += entry->cost;
		if (total > cache->limit)
			unlinkat(cache->folder, entry->name, 0);
	}
}

bool cache_add(const struct cache *cache, const char *name, uint64_t size,
	       cache_fill_fn *fill, void *context)
{
	g_autofree char *temporary = g_strdup_printf(
		".%d-%" G_GINT64_FORMAT, getpid(), g_get_real_time());
	bool added;
	int fd;

	if (!cache_has_room(cache, size))
		return false;
	fd = openat(cache->folder, temporary,
		    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
	if (fd < 0)
		return false;
	/* At its full size from the start, it counts for other writers too. */
	added = !ftruncate(fd, size);
	trim(cache);
	added = added && fill(fd, context) && !fdatasync(fd) &&
		!renameat(cache->folder, temporary, cache->folder, name);
	if (!added)
		unlinkat(cache->folder, temporary, 0);
	close(fd);
	return added;
}

bool cache_alias(const struct cache *cache, const char *alias, const char *name)
{
	bool added = !symlinkat(name, cache->folder, alias);

	trim(cache);
	return added;
}
