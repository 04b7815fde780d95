// SPDX-License-Identifier: GPL-2.0
/*
 * A look-up can block in a file system that a user controls. So it is first tried in the
 * kernel's cache of names alone, where a file that was just mapped nearly always is. The
 * rest is left to a thread, and a device that keeps that waiting is not asked again.
 */
#include "record/perf/finder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/units.h"
#include "helper/path_fd.h"
#include "record/perf/access.h"
#include "record/perf/procfs.h"
#include "record/perf/worker.h"

#ifndef RESOLVE_CACHED
#define RESOLVE_CACHED 0x20
#endif

#define PATIENCE (2 * NS_PER_S)

/* Past either, or while a copy is stuck, the file itself is held until it has been read. */
#define MAX_COPY (32 * MIB)
#define COPIED_PER_S (64 * MIB)

/* The version of a file that was written between its mapping and the first look at it. */
#define REWRITTEN 1

struct search {
	struct perf_file file; /* with its own path */
	uint32_t pid;
	bool thorough; /* also among the process's mappings */
	int fd; /* or -errno */
	struct statx status;
	uint32_t object;
	uint32_t found; /* SPROF_FOUND_* */
};

struct finder {
	struct worker *worker;
	struct worker *copier;
	finder_lasting_fn *is_lasting;
	void *context;
	uint64_t copies_paid; /* the time by which the rate allows all copies so far */
	uint64_t progress; /* when the copier was last idle, or finished one */
	GHashTable *found; /* struct search, by object */
	GHashTable *silent; /* devices */
};

static void search_free(void *data)
{
	struct search *search = data;

	if (search->fd >= 0)
		close(search->fd);
	g_free((char *)search->file.path);
	g_free(search);
}

/* On overlayfs and btrfs, stat() has a device of its own, and may use the inode's high bits. */
static bool is_same_inode(const struct perf_file *file,
			  const struct statx *status)
{
	if (status->stx_dev_major == file->major &&
	    status->stx_dev_minor == file->minor)
		return status->stx_ino == file->inode;
	return !status->stx_dev_major &&
	       (uint32_t)status->stx_ino == (uint32_t)file->inode;
}

/* Takes @fd, or -1 with errno set. True if it is the file. */
static bool consider(struct search *search, int fd)
{
	if (fd < 0) {
		if (search->fd == -ENOENT && errno != ENOTDIR)
			search->fd = -errno;
		return false;
	}
	if (!statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		   STATX_BASIC_STATS | STATX_BTIME, &search->status) &&
	    is_same_inode(&search->file, &search->status)) {
		search->fd = fd;
		return true;
	}
	close(fd);
	if (search->fd == -ENOENT)
		search->fd = -ETXTBSY;
	return false;
}

static bool look_below(struct search *search, const char *root, bool cached)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT |
					   RESOLVE_NO_SYMLINKS |
					   (cached ? RESOLVE_CACHED : 0) };
	int directory = open(root, O_PATH | O_CLOEXEC), fd;
	bool found;

	if (directory < 0)
		return false;
	fd = syscall(SYS_openat2, directory, search->file.path, &how,
		     sizeof(how));
	/* An old kernel, or an old container's filter. */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EINVAL)) {
		errno = EAGAIN;
		if (!cached)
			fd = openat(directory, search->file.path + 1,
				    O_PATH | O_CLOEXEC | O_NOFOLLOW);
	}
	found = consider(search, fd);
	close(directory);
	return found;
}

static bool look_by_path(struct search *search, bool cached)
{
	g_autofree char *root = g_strdup_printf("/proc/%u/root", search->pid);

	search->fd = -ENOENT;
	return look_below(search, root, cached) ||
	       (search->fd != -EAGAIN && look_below(search, "/", cached));
}

/* Only root may follow a link in map_files, but anyone that to a process's program. */
static bool look_at_mapping(void *context, const struct perf_mmap *mmap)
{
	struct search *search = context;
	g_autofree char *link = NULL, *program = NULL;
	int fd;

	if (mmap->file.inode != search->file.inode)
		return false;
	link = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64,
			       mmap->pid, mmap->start,
			       mmap->start + mmap->length);
	program = g_strdup_printf("/proc/%u/exe", mmap->pid);
	fd = open(link, O_PATH | O_CLOEXEC);
	if (fd < 0)
		fd = open(program, O_PATH | O_CLOEXEC);
	return fd >= 0 && consider(search, fd);
}

static void look_everywhere(void *job)
{
	struct search *search = job;
	int failure;

	if (look_by_path(search, false) || !search->thorough)
		return;
	failure = search->fd;
	if (!procfs_maps(search->pid, look_at_mapping, search))
		search->fd = failure;
}

static struct search *search_create(const struct perf_file *file, uint32_t pid,
				    bool thorough)
{
	struct search *search = g_new(struct search, 1);

	*search = (struct search){ *file, pid, thorough, .fd = -ETIMEDOUT };
	search->file.path = g_strdup(file->path);
	return search;
}

static struct search *find(struct finder *finder, const struct perf_file *file,
			   uint32_t pid, bool thorough)
{
	void *device = (void *)makedev(file->major, file->minor);
	struct search *search = search_create(file, pid, thorough);

	if (g_hash_table_contains(finder->silent, device) ||
	    look_by_path(search, true) || (search->fd != -EAGAIN && !thorough))
		return search;
	worker_add(finder->worker, search);
	search = worker_take(finder->worker, PATIENCE);
	if (search)
		return search;
	g_hash_table_add(finder->silent, device);
	worker_destroy(finder->worker);
	finder->worker = worker_create(look_everywhere, search_free);
	return search_create(file, pid, thorough);
}

static uint64_t nanoseconds(struct statx_timestamp time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static uint64_t version_of(const struct statx *status)
{
	return (nanoseconds(status->stx_mtime) * 0x9e3779b97f4a7c15 +
		status->stx_size)
		       << 2 |
	       2;
}

/* A server's clock may be ahead, so a time in the future proves nothing. */
static bool is_since(struct statx_timestamp stamp, uint64_t time)
{
	uint64_t now = g_get_real_time() * NS_PER_US;

	return now - nanoseconds(stamp) < access_now() - time;
}

uint64_t finder_version(struct finder *finder, const struct perf_file *file,
			uint32_t pid, uint64_t time)
{
	struct search *search = find(finder, file, pid, false);
	const struct statx *status = &search->status;
	uint64_t version = 0;

	if (search->fd >= 0)
		version = is_since(status->stx_mtime, time) ||
					  is_since(status->stx_btime, time) ?
				  REWRITTEN :
				  version_of(status);
	search_free(search);
	return version;
}

static int copy_of(int fd, size_t size)
{
	int copy = memfd_create("sprof", MFD_CLOEXEC);
	ssize_t sent = 1;

	for (; copy >= 0 && size && sent > 0; size -= MAX(sent, 0))
		sent = sendfile(copy, fd, NULL, size);
	if (size && copy >= 0)
		close(copy);
	return size ? -1 : copy;
}

/* If this fails, the digest worker gets the file itself, and finds out why. */
static void copy_file(void *job)
{
	struct search *search = job, own = *search;
	int fd = path_fd_open(search->fd, NULL);
	int copy = fd < 0 ? -1 : copy_of(fd, search->status.stx_size);
	struct statx after;

	if (fd >= 0)
		close(fd);
	if (copy < 0)
		return;
	if (statx(search->fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &after) ||
	    version_of(&after) != version_of(&search->status)) {
		close(copy);
		return;
	}
	search->found = SPROF_FOUND_COPY |
			(after.stx_mode & S_IROTH ? SPROF_FOUND_READABLE : 0);
	own.fd = -ENOENT;
	if (look_below(&own, "/", true)) {
		search->found |= SPROF_FOUND_REACHABLE;
		close(own.fd);
	}
	close(search->fd);
	search->fd = copy;
}

static bool may_copy(struct finder *finder, const struct search *search)
{
	uint64_t size = search->status.stx_size, now = access_now();

	if (!worker_load(finder->copier))
		finder->progress = now;
	if (size > MAX_COPY || now - finder->progress > PATIENCE ||
	    finder->copies_paid > now + NS_PER_S ||
	    finder->is_lasting(finder->context, search->fd))
		return false;
	finder->copies_paid =
		MAX(finder->copies_paid, now) + size * NS_PER_S / COPIED_PER_S;
	return true;
}

static void keep(struct finder *finder, struct search *search)
{
	g_hash_table_insert(finder->found, GUINT_TO_POINTER(search->object),
			    search);
}

void finder_announce(struct finder *finder, const struct perf_file *file,
		     uint32_t pid, struct sprof_object_record *record)
{
	g_autofree char *process = g_strdup_printf("/proc/%u", pid);
	struct search *search;
	struct stat owner;

	if (record->kind != SPROF_OBJECT_FILE)
		return;
	search = find(finder, file, pid, true);
	search->object = record->object;
	if (search->fd >= 0 && file->version &&
	    file->version != version_of(&search->status)) {
		close(search->fd);
		search->fd = -ETXTBSY;
	}
	if (search->fd < 0) {
		keep(finder, search);
		return;
	}
	record->file_size = search->status.stx_size;
	record->mtime_sec = search->status.stx_mtime.tv_sec;
	record->mtime_nsec = search->status.stx_mtime.tv_nsec;
	if (stat(process, &owner))
		owner = (struct stat){ .st_uid = search->status.stx_uid,
				       .st_gid = search->status.stx_gid };
	record->uid = owner.st_uid;
	record->gid = owner.st_gid;
	if (may_copy(finder, search))
		worker_add(finder->copier, search);
	else
		keep(finder, search);
}

int finder_open(struct finder *finder, uint32_t object,
		struct sprof_origin *origin)
{
	struct search *search;
	int fd;

	while ((search = worker_take(finder->copier, 0))) {
		finder->progress = access_now();
		keep(finder, search);
	}
	search = g_hash_table_lookup(finder->found, GUINT_TO_POINTER(object));
	if (!search)
		return -EAGAIN;
	origin->found = search->found;
	fd = search->fd == -EAGAIN ? -EBUSY : search->fd;
	search->fd = -1;
	g_strlcpy(origin->path, search->file.path, sizeof(origin->path));
	origin->mtime_sec = search->status.stx_mtime.tv_sec;
	origin->mtime_nsec = search->status.stx_mtime.tv_nsec;
	g_hash_table_remove(finder->found, GUINT_TO_POINTER(object));
	return fd;
}

struct finder *finder_create(finder_lasting_fn *is_lasting, void *context)
{
	struct finder *finder = g_new0(struct finder, 1);

	finder->is_lasting = is_lasting;
	finder->context = context;
	finder->copier = worker_create(copy_file, search_free);
	finder->worker = worker_create(look_everywhere, search_free);
	finder->found = g_hash_table_new_full(NULL, NULL, NULL, search_free);
	finder->silent = g_hash_table_new(NULL, NULL);
	return finder;
}

void finder_destroy(struct finder *finder)
{
	if (!finder)
		return;
	worker_destroy(finder->worker);
	worker_destroy(finder->copier);
	g_hash_table_unref(finder->found);
	g_hash_table_unref(finder->silent);
	g_free(finder);
}
