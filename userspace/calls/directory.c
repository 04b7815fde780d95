// SPDX-License-Identifier: GPL-2.0
/*
 * Everyone can write here, so names prove nothing, and neither links nor mounts
 * are followed.
 */
#include "calls/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sprof/calls.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/text.h"

#define AS_DIRECTORY (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
#define ATTEMPTS 8

static bool unusable(const char *path, GError **error)
{
	int code = errno;
	g_autofree char *shown = text_printable(path);

	return fail(
		error,
		"cannot use %s for shared memory: %s; set CPROF_DIR to a folder on a tmpfs",
		shown, g_strerror(code));
}

bool directory_open(struct directory *dir, GError **error)
{
	const char *path = getenv("CPROF_DIR");

	dir->path = g_canonicalize_filename(
		path && *path ? path : CPROF_DEFAULT_DIR, NULL);
	dir->fd = open(dir->path, AS_DIRECTORY);
	return dir->fd >= 0 || unusable(dir->path, error);
}

void directory_close(struct directory *dir)
{
	if (dir->fd >= 0)
		close(dir->fd);
	dir->fd = -1;
	g_clear_pointer(&dir->path, g_free);
}

static int open_in(const struct directory *dir, const char *name, int flags)
{
	struct open_how how = { .flags = flags | O_NOFOLLOW | O_CLOEXEC,
				.resolve = RESOLVE_NO_XDEV };

	return syscall(SYS_openat2, dir->fd, name, &how, sizeof(how));
}

static bool examine(const struct directory *dir, const char *name,
		    struct stat *status)
{
	int fd = open_in(dir, name, O_PATH);
	bool found = fd >= 0 && !fstat(fd, status);

	if (fd >= 0)
		close(fd);
	return found;
}

static GStrv names_in(int fd, const char *prefix)
{
	g_autoptr(GStrvBuilder) names = g_strv_builder_new();
	struct dirent **entries = NULL;
	int count = scandirat(fd, ".", &entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		if (g_str_has_prefix(entries[i]->d_name, prefix))
			g_strv_builder_add(names, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return g_strv_builder_end(names);
}

static bool may_see(uid_t owner)
{
	return !geteuid() || owner == geteuid();
}

static bool is_foreign(uid_t owner, uid_t sudo_user)
{
	return owner != geteuid() && owner != sudo_user;
}

/* The process that holds a private directory's lock owns it. */
static bool lock_private(const struct directory *dir)
{
	struct stat status;

	return dir->fd >= 0 && !flock(dir->fd, LOCK_EX | LOCK_NB) &&
	       !fstat(dir->fd, &status) && status.st_nlink &&
	       may_see(status.st_uid);
}

static bool create_inner(struct directory *inner, const struct directory *outer,
			 uid_t owner)
{
	g_autofree char *name = NULL;
	uint64_t secret[2];

	if (getrandom(secret, sizeof(secret), 0) != sizeof(secret))
		return false;
	name = g_strdup_printf(CPROF_PREFIX "%016" PRIx64 "%016" PRIx64,
			       secret[0], secret[1]);
	if (mkdirat(outer->fd, name, 0700))
		return false;
	inner->path = g_build_filename(outer->path, name, NULL);
	inner->fd = open_in(outer, name, AS_DIRECTORY);
	return inner->fd >= 0 && !fchmod(inner->fd, geteuid() ? 0700 : 01777) &&
	       !fchown(inner->fd, owner, -1);
}

bool directory_create_private(struct directory *dir, struct directory *inner,
			      const struct directory *parent, uid_t owner,
			      GError **error)
{
	*dir = (struct directory){ .fd = -1 };
	*inner = *dir;
	/* Until it is locked, another process may remove it as stale. */
	for (int i = 0; i < ATTEMPTS && !lock_private(dir); i++) {
		directory_close(dir);
		dir->path = g_build_filename(parent->path,
					     CPROF_RUN_PREFIX "XXXXXX", NULL);
		if (!mkdtemp(dir->path))
			return unusable(parent->path, error);
		dir->fd = open(dir->path, AS_DIRECTORY | O_NOFOLLOW);
	}
	return (lock_private(dir) && create_inner(inner, dir, owner) &&
		!fchmod(dir->fd, geteuid() ? 0700 : 0711) &&
		!fchown(dir->fd, owner, -1)) ||
	       unusable(parent->path, error);
}

static void remove_inner(const struct directory *outer, const char *name)
{
	int fd = open_in(outer, name, AS_DIRECTORY);
	g_auto(GStrv) files = NULL;

	if (fd < 0)
		return;
	files = names_in(fd, "");
	for (char **file = files; *file; file++)
		unlinkat(fd, *file, 0);
	close(fd);
	unlinkat(outer->fd, name, AT_REMOVEDIR);
}

void directory_remove_private(const struct directory *dir)
{
	g_auto(GStrv) names = NULL;

	if (dir->fd < 0)
		return;
	names = names_in(dir->fd, CPROF_PREFIX);
	for (char **name = names; *name; name++)
		if (unlinkat(dir->fd, *name, 0))
			remove_inner(dir, *name);
	rmdir(dir->path);
}

void directory_remove_stale(const struct directory *parent, uid_t sudo_user)
{
	g_auto(GStrv) names = names_in(parent->fd, CPROF_RUN_PREFIX);

	for (char **name = names; *name; name++) {
		struct directory dir = {
			open_in(parent, *name, AS_DIRECTORY),
			g_build_filename(parent->path, *name, NULL),
		};
		struct stat status;

		if (lock_private(&dir) && !fstat(dir.fd, &status) &&
		    !is_foreign(status.st_uid, sudo_user))
			directory_remove_private(&dir);
		directory_close(&dir);
	}
}

static bool parse_name(const char *name, struct shm_file *entry)
{
	g_auto(GStrv) words = g_strsplit(name + strlen(CPROF_PREFIX), ".", -1);
	static const guint64 most[] = { UINT32_MAX, UINT64_MAX, UINT32_MAX };
	guint64 numbers[G_N_ELEMENTS(most)];

	if (g_strv_length(words) != G_N_ELEMENTS(most))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(most); i++)
		if (!g_ascii_string_to_unsigned(words[i], 10, 0, most[i],
						&numbers[i], NULL))
			return false;
	*entry = (struct shm_file){ .born = numbers[1], .pid = numbers[2] };
	return true;
}

/* A hard link could lead root to an unrelated file. */
static bool is_genuine(const struct stat *status, const struct shm_file *entry)
{
	return S_ISREG(status->st_mode) && status->st_uid == entry->uid &&
	       status->st_nlink == 1;
}

static bool is_wanted(const GArray *pids, uint32_t pid)
{
	for (size_t i = 0; i < pids->len; i++)
		if (g_array_index(pids, uint32_t, i) == pid)
			return true;
	return !pids->len;
}

static void clear_entry(void *entry)
{
	g_free(((struct shm_file *)entry)->name);
}

GArray *directory_list(const struct directory *dir, const GArray *pids,
		       uid_t sudo_user)
{
	GArray *list = g_array_new(false, false, sizeof(struct shm_file));
	g_auto(GStrv) names = names_in(dir->fd, CPROF_PREFIX);

	g_array_set_clear_func(list, clear_entry);
	for (char **name = names; *name; name++) {
		struct shm_file entry;
		struct stat status;

		if (!parse_name(*name, &entry) || !is_wanted(pids, entry.pid) ||
		    !examine(dir, *name, &status))
			continue;
		/* The name has the UID of the process's own user namespace. */
		entry.uid = status.st_uid;
		if (!may_see(entry.uid) || !is_genuine(&status, &entry))
			continue;
		entry.name = g_strdup(*name);
		entry.bytes = status.st_blocks * 512;
		entry.foreign = is_foreign(entry.uid, sudo_user);
		g_array_append_val(list, entry);
	}
	sort_by_key(list);
	return list;
}

int directory_open_entry(const struct directory *dir,
			 const struct shm_file *entry, GError **error)
{
	int fd = open_in(dir, entry->name, O_RDWR | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	if (fd < 0 && errno != ENOENT)
		fail_errno(error, "cannot open its shared memory");
	if (fd < 0 || (!fstat(fd, &status) && is_genuine(&status, entry)))
		return fd;
	close(fd);
	return -1;
}
