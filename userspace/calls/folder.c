// SPDX-License-Identifier: GPL-2.0
/*
 * Everyone can write here, so names prove nothing, and neither links nor mounts
 * are followed.
 */
#include "calls/folder.h"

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

#include "base/text.h"
#include "calls/claims.h"

#define AS_FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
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

bool folder_open(struct folder *folder, GError **error)
{
	const char *path = getenv("CPROF_DIR");

	folder->path = g_canonicalize_filename(
		path && *path ? path : CPROF_DEFAULT_DIR, NULL);
	folder->fd = open(folder->path, AS_FOLDER);
	return folder->fd >= 0 || unusable(folder->path, error);
}

void folder_close(struct folder *folder)
{
	if (folder->fd >= 0)
		close(folder->fd);
	folder->fd = -1;
	g_clear_pointer(&folder->path, g_free);
}

static int open_in(const struct folder *folder, const char *name, int flags)
{
	struct open_how how = { .flags = flags | O_NOFOLLOW | O_CLOEXEC,
				.resolve = RESOLVE_NO_XDEV };

	return syscall(SYS_openat2, folder->fd, name, &how, sizeof(how));
}

static bool examine(const struct folder *folder, const char *name,
		    struct stat *status)
{
	int fd = open_in(folder, name, O_PATH);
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

static bool is_foreign(uid_t owner, uid_t friend)
{
	return owner != geteuid() && owner != friend;
}

/* Whoever holds a private folder's lock owns it. */
static bool claim(const struct folder *folder)
{
	struct stat status;

	return folder->fd >= 0 && !flock(folder->fd, LOCK_EX | LOCK_NB) &&
	       !fstat(folder->fd, &status) && status.st_nlink &&
	       may_see(status.st_uid);
}

static bool create_inner(struct folder *inner, const struct folder *outer,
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
	inner->fd = open_in(outer, name, AS_FOLDER);
	return inner->fd >= 0 && !fchmod(inner->fd, geteuid() ? 0700 : 01777) &&
	       !fchown(inner->fd, owner, -1);
}

bool folder_create_private(struct folder *folder, struct folder *inner,
			   const struct folder *parent, uid_t owner,
			   GError **error)
{
	*folder = (struct folder){ .fd = -1 };
	*inner = *folder;
	/* Until it is claimed, another's sweep may take it. */
	for (int i = 0; i < ATTEMPTS && !claim(folder); i++) {
		folder_close(folder);
		folder->path = g_build_filename(
			parent->path, CPROF_RUN_PREFIX "XXXXXX", NULL);
		if (!mkdtemp(folder->path))
			return unusable(parent->path, error);
		folder->fd = open(folder->path, AS_FOLDER | O_NOFOLLOW);
	}
	return (claim(folder) && create_inner(inner, folder, owner) &&
		!fchmod(folder->fd, geteuid() ? 0700 : 0711) &&
		!fchown(folder->fd, owner, -1)) ||
	       unusable(parent->path, error);
}

static void remove_inner(const struct folder *outer, const char *name)
{
	int fd = open_in(outer, name, AS_FOLDER);
	g_auto(GStrv) files = NULL;

	if (fd < 0)
		return;
	files = names_in(fd, "");
	for (char **file = files; *file; file++)
		unlinkat(fd, *file, 0);
	close(fd);
	unlinkat(outer->fd, name, AT_REMOVEDIR);
}

void folder_remove_private(const struct folder *folder)
{
	g_auto(GStrv) names = NULL;

	if (folder->fd < 0)
		return;
	names = names_in(folder->fd, CPROF_PREFIX);
	for (char **name = names; *name; name++)
		if (unlinkat(folder->fd, *name, 0))
			remove_inner(folder, *name);
	rmdir(folder->path);
}

void folder_sweep(const struct folder *parent, uid_t friend)
{
	g_auto(GStrv) names = names_in(parent->fd, CPROF_RUN_PREFIX);

	for (char **name = names; *name; name++) {
		struct folder folder = {
			open_in(parent, *name, AS_FOLDER),
			g_build_filename(parent->path, *name, NULL),
		};
		struct stat status;

		if (claim(&folder) && !fstat(folder.fd, &status) &&
		    !is_foreign(status.st_uid, friend))
			folder_remove_private(&folder);
		folder_close(&folder);
	}
}

static bool parse_name(const char *name, struct folder_entry *entry)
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
	*entry = (struct folder_entry){ .born = numbers[1], .pid = numbers[2] };
	return true;
}

/* A second link could lead root to a file that is not what it is called. */
static bool is_genuine(const struct stat *status,
		       const struct folder_entry *entry)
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

static int older_first(const void *a, const void *b)
{
	const struct folder_entry *x = a, *y = b;

	return (x->born > y->born) - (x->born < y->born);
}

static void clear_entry(void *entry)
{
	g_free(((struct folder_entry *)entry)->name);
}

GArray *folder_list(const struct folder *folder, const GArray *pids,
		    uid_t friend)
{
	GArray *list = g_array_new(false, false, sizeof(struct folder_entry));
	g_auto(GStrv) names = names_in(folder->fd, CPROF_PREFIX);

	g_array_set_clear_func(list, clear_entry);
	for (char **name = names; *name; name++) {
		struct folder_entry entry;
		struct stat status;

		if (!parse_name(*name, &entry) || !is_wanted(pids, entry.pid) ||
		    !examine(folder, *name, &status))
			continue;
		/* The name has the UID of the process's own user namespace. */
		entry.uid = status.st_uid;
		if (!may_see(entry.uid) || !is_genuine(&status, &entry))
			continue;
		entry.name = g_strdup(*name);
		entry.bytes = status.st_blocks * 512;
		entry.foreign = is_foreign(entry.uid, friend);
		g_array_append_val(list, entry);
	}
	g_array_sort(list, older_first);
	claims_judge(list, pids->len);
	return list;
}

int folder_open_entry(const struct folder *folder,
		      const struct folder_entry *entry, GError **error)
{
	int fd = open_in(folder, entry->name, O_RDWR | O_NONBLOCK | O_NOCTTY);
	struct stat status;

	if (fd < 0 && errno != ENOENT)
		fail_errno(error, "cannot open its shared memory");
	if (fd < 0 || (!fstat(fd, &status) && is_genuine(&status, entry)))
		return fd;
	close(fd);
	return -1;
}
