// SPDX-License-Identifier: GPL-2.0
#include "libcprof/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_KEEP 256
#define MAX_KEEP 4096
#define KEEP_BYTES (256ULL << 20)
#define MAX_LISTED (2 * MAX_KEEP)

struct leftover {
	char name[64];
	uint64_t bytes;
};

struct listing {
	char buffer[8192] __attribute__((aligned(8)));
	struct leftover files[MAX_LISTED];
	size_t count;
	uint64_t bytes;
};

static void list_file(struct listing *listing, int dir, const char *name)
{
	struct leftover *file = &listing->files[listing->count];
	size_t length = strlen(name);
	struct stat status;

	if (listing->count == MAX_LISTED || length >= sizeof(file->name) ||
	    fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode) || status.st_uid != geteuid())
		return;
	memcpy(file->name, name, length + 1);
	file->bytes = status.st_blocks * 512;
	listing->bytes += file->bytes;
	listing->count++;
}

static void list(struct listing *listing, int dir, const char *prefix)
{
	ssize_t size;

	while ((size = getdents64(dir, listing->buffer,
				  sizeof(listing->buffer))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry =
				(void *)(listing->buffer + at);

			if (!strncmp(entry->d_name, prefix, strlen(prefix)))
				list_file(listing, dir, entry->d_name);
			at += entry->d_reclen;
		}
	}
}

/* Names go by birth, and a tmpfs lists them nearly so. qsort() allocates. */
static void sort_newest_first(struct listing *listing)
{
	struct leftover *files = listing->files;

	for (size_t i = 1; i < listing->count; i++) {
		struct leftover file = files[i];
		size_t j = i;

		for (; j && strcmp(files[j - 1].name, file.name) < 0; j--)
			files[j] = files[j - 1];
		files[j] = file;
	}
}

/* Locked; or -1 if its process lives. */
static int open_ended(int dir, const char *name)
{
	int fd = openat(dir, name,
			O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || !flock(fd, LOCK_SH | LOCK_NB))
		return fd;
	close(fd);
	return -1;
}

static uint64_t evict(int dir, const char *name, int fd)
{
	struct cprof_header header;

	if (unlinkat(dir, name, 0) ||
	    read(fd, &header, sizeof(header)) != sizeof(header))
		return 0;
	return 1 + (header.version == CPROF_VERSION ? header.evicted : 0);
}

static uint64_t keep_newest(struct listing *listing, int dir, uint32_t keep)
{
	uint64_t evicted = 0, bytes = 0;
	uint32_t ended = 0;

	sort_newest_first(listing);
	for (size_t i = 0; i < listing->count; i++) {
		const struct leftover *file = &listing->files[i];
		int fd = open_ended(dir, file->name);

		if (fd < 0)
			continue;
		bytes += file->bytes;
		/* The newest is kept at any size. */
		if (++ended > keep || (ended > 1 && bytes > KEEP_BYTES))
			evicted += evict(dir, file->name, fd);
		close(fd);
	}
	return evicted;
}

uint64_t cprof_prune(int dir, const char *prefix)
{
	uint32_t keep = cprof_setting("CPROF_KEEP", DEFAULT_KEEP, 0, MAX_KEEP,
				      DEFAULT_KEEP);
	struct listing *listing = keep ? cprof_allocate(sizeof(*listing)) :
					 NULL;
	uint64_t evicted = 0;

	if (!listing)
		return 0;
	list(listing, dir, prefix);
	if (listing->count > keep || listing->bytes > KEEP_BYTES)
		evicted = keep_newest(listing, dir, keep);
	cprof_free(listing, sizeof(*listing));
	return evicted;
}
