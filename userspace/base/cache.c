// SPDX-License-Identifier: GPL-2.0
#include "base/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/units.h"

#define ROOTS_PATH "/var/cache/sprof"

/* What the smallest entry counts as, so that their number is bounded too. */
#define LEAST_COST (64 * KIB)

/* Begins the name of an entry that is being written. */
#define UNFINISHED '.'

struct entry {
	char *name;
	uint64_t cost;
	uint64_t used;
};

static char *top_path(enum cache_owner owner)
{
	const char *chosen = getenv("SPROF_CACHE_PATH");

	if (chosen || owner == CACHE_OF_ROOT)
		return g_strdup(chosen ?: ROOTS_PATH);
	/* In a container, the user may have no home, and GLib would complain. */
	if (!getenv("XDG_CACHE_HOME") && !getenv("HOME"))
		return g_strdup("");
	return g_build_filename(g_get_user_cache_dir(), "sprof", NULL);
}

char *cache_path(enum cache_owner owner, const char *kind, const char *name)
{
	g_autofree char *top = top_path(owner);

	return *top ? g_build_filename(top, kind, name, NULL) : NULL;
}

static int open_own_directory(int parent, const char *name)
{
	bool made = !mkdirat(parent, name, 0700);
	int fd = openat(parent, name,
			O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && status.st_uid == geteuid() &&
	    !(status.st_mode & 022) && !faccessat(fd, ".", W_OK, AT_EACCESS) &&
	    (!made || !fchmod(fd, geteuid() ? 0700 : 0711)))
		return fd;
	close(fd);
	return -1;
}

bool cache_init(struct cache *cache, const char *kind, uint64_t limit)
{
	g_autofree char *path =
		top_path(geteuid() ? CACHE_OF_USER : CACHE_OF_ROOT);
	int top;

	if (geteuid() && *path && !getenv("SPROF_CACHE_PATH"))
		mkdir(g_get_user_cache_dir(), 0700);
	top = open_own_directory(AT_FDCWD, path);
	*cache = (struct cache){ -1, limit };
	if (top < 0)
		return false;
	cache->directory = open_own_directory(top, kind);
	close(top);
	return cache->directory >= 0;
}

void cache_deinit(struct cache *cache)
{
	if (cache->directory >= 0)
		close(cache->directory);
}

int cache_open(const struct cache *cache, const char *name)
{
	int fd = openat(cache->directory, name, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		futimens(fd, NULL);
	return fd;
}

/* The profile may be on the same disk, and comes first. */
bool cache_has_room(const struct cache *cache, uint64_t size)
{
	struct statvfs disk;

	return size <= cache->limit / 2 && !fstatvfs(cache->directory, &disk) &&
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
	DIR *directory = fdopendir(openat(cache->directory, ".", O_CLOEXEC));
	const struct dirent *found;
	struct stat status;

	g_array_set_clear_func(entries, clear_entry);
	if (!directory)
		return entries;
	while ((found = readdir(directory))) {
		struct entry entry;

		if (fstatat(cache->directory, found->d_name, &status,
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
	closedir(directory);
	g_array_sort(entries, newest_first);
	return entries;
}

/* Closing the result unlocks. Forked writers share @directory, and so its locks. */
static int lock_directory(const struct cache *cache)
{
	int fd = openat(cache->directory, ".", O_RDONLY | O_CLOEXEC);

	if (fd < 0 || !flock(fd, LOCK_EX))
		return fd;
	close(fd);
	return -1;
}

static bool is_abandoned(const struct entry *entry)
{
	int64_t age = g_get_real_time() - (int64_t)(entry->used / NS_PER_US);

	return ABS(age) / G_USEC_PER_SEC > CACHE_WRITER_SECONDS;
}

/* Its writer may be stuck with it open, and then unlinking frees nothing. */
static void remove_abandoned(const struct cache *cache, const char *name)
{
	int fd = openat(cache->directory, name,
			O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

	if (!unlinkat(cache->directory, name, 0) && fd >= 0)
		(void)!ftruncate(fd, 0);
	if (fd >= 0)
		close(fd);
}

/* Under the lock. What is being written stays, since it would grow regardless. */
static bool make_room(const struct cache *cache, uint64_t size)
{
	g_autoptr(GArray) entries = list_entries(cache);
	const struct entry *all = (void *)entries->data;
	uint64_t total = MAX(size, LEAST_COST);

	for (size_t i = 0; i < entries->len; i++) {
		if (all[i].name[0] != UNFINISHED)
			continue;
		if (is_abandoned(&all[i]))
			remove_abandoned(cache, all[i].name);
		else
			total += all[i].cost;
	}
	if (total > cache->limit)
		return false;
	for (size_t i = 0; i < entries->len; i++) {
		if (all[i].name[0] == UNFINISHED)
			continue;
		total += all[i].cost;
		if (total > cache->limit)
			unlinkat(cache->directory, all[i].name, 0);
	}
	return true;
}

/* With its blocks from the start, it counts against the cap and the disk. */
static int reserve(const struct cache *cache, const char *name, uint64_t size)
{
	int lock = lock_directory(cache), fd = -1;

	if (lock < 0)
		return -1;
	if (cache_has_room(cache, size) && make_room(cache, size))
		fd = openat(cache->directory, name,
			    O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
	if (fd >= 0 && size && posix_fallocate(fd, 0, size)) {
		unlinkat(cache->directory, name, 0);
		close(fd);
		fd = -1;
	}
	close(lock);
	return fd;
}

/* Under the lock, or a listing could miss both names. */
static bool publish(const struct cache *cache, const char *from, const char *to)
{
	int lock = lock_directory(cache);
	bool done;

	if (lock < 0)
		return false;
	done = !renameat(cache->directory, from, cache->directory, to);
	close(lock);
	return done;
}

bool cache_add(const struct cache *cache, const char *name, uint64_t size,
	       cache_fill_fn *fill, void *context)
{
	g_autofree char *temporary = g_strdup_printf("%c%d-%" G_GINT64_FORMAT,
						     UNFINISHED, getpid(),
						     g_get_real_time());
	int fd = reserve(cache, temporary, size);
	bool added;

	if (fd < 0)
		return false;
	added = fill(fd, context) && !fdatasync(fd) &&
		publish(cache, temporary, name);
	if (!added)
		unlinkat(cache->directory, temporary, 0);
	close(fd);
	return added;
}

bool cache_alias(const struct cache *cache, const char *alias, const char *name)
{
	int lock = lock_directory(cache);
	bool added;

	if (lock < 0)
		return false;
	added = make_room(cache, 0) &&
		!symlinkat(name, cache->directory, alias);
	close(lock);
	return added;
}
