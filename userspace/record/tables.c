// SPDX-License-Identifier: GPL-2.0
#include "record/tables.h"

#include <stdint.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/units.h"

#define LIMIT (256 * MIB)
#define LEAST_FILE_SIZE (1 * MIB)

void tables_init(struct cache *tables)
{
	cache_init(tables, CACHE_TABLES, LIMIT);
}

/*
 * On a file system that a user has mounted, an owner means nothing; those are
 * nosuid. Another build of the recorder may compile other tables.
 */
static char *entry_name(const struct cache *tables, int fd)
{
	struct stat file, recorder;
	struct statvfs mount;

	if (tables->folder < 0 || fstat(fd, &file) || file.st_mode & 022 ||
	    (uint64_t)file.st_size < LEAST_FILE_SIZE || fstatvfs(fd, &mount) ||
	    mount.f_flag & ST_NOSUID || stat("/proc/self/exe", &recorder))
		return NULL;
	return g_strdup_printf("%u-%jx-%jx-%jx", file.st_uid,
			       (uintmax_t)file.st_size,
			       (uintmax_t)file.st_mtime,
			       (uintmax_t)recorder.st_ctime);
}

GBytes *tables_load(const struct cache *tables, int fd)
{
	g_autofree char *name = entry_name(tables, fd);
	g_autoptr(GMappedFile) mapped = NULL;
	int entry;

	if (!name)
		return NULL;
	entry = cache_open(tables, name);
	if (entry >= 0) {
		mapped = g_mapped_file_new_from_fd(entry, false, NULL);
		close(entry);
	}
	return mapped ? g_mapped_file_get_bytes(mapped) : g_bytes_new("", 0);
}

static bool write_digest(int fd, void *digest)
{
	size_t size;
	const void *data = g_bytes_get_data(digest, &size);

	return write(fd, data, size) == (ssize_t)size;
}

void tables_store(const struct cache *tables, int fd, GBytes *digest)
{
	g_autofree char *name = entry_name(tables, fd);

	if (name)
		cache_add(tables, name, g_bytes_get_size(digest), write_digest,
			  digest);
}
