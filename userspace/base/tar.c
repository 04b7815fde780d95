// SPDX-License-Identifier: GPL-2.0
#include "base/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"

#ifdef SPROF_PORTABLE
#define LIB(name) name

static bool load_library(GError **error)
{
	return true;
}
#else
/*
 * Linking with libarchive would load libxml2, ICU and libstdc++ at every start,
 * which takes as long as a whole report on a small profile.
 */
#define LIBRARY "libarchive.so.13"
#define LIB(name) ((typeof(name) *)dlsym(library, #name))

static void *library;

static bool load_library(GError **error)
{
	library = dlopen(LIBRARY, RTLD_LAZY);
	return library || fail(error, "%s; install libarchive", dlerror());
}
#endif

static void clear_member(void *data)
{
	struct tar_member *member = data;

	g_free(member->name);
	g_free(member->path);
}

GArray *tar_members_create(void)
{
	GArray *members = g_array_new(false, false, sizeof(struct tar_member));

	g_array_set_clear_func(members, clear_member);
	return members;
}

/* A warning is of a name that is not text, which is then stored as it is. */
static bool check(struct archive *archive, la_ssize_t status, GError **error)
{
	return status >= 0 || status == ARCHIVE_WARN ||
	       fail(error, "cannot write the archive: %s",
		    LIB(archive_errno)(archive) > 0 ?
			    g_strerror(LIB(archive_errno)(archive)) :
			    LIB(archive_error_string)(archive));
}

static bool write_header(struct archive *archive, const char *top,
			 const struct tar_member *member,
			 const struct stat *status, GError **error)
{
	g_autofree char *name = g_build_filename(top, member->name, NULL);
	struct archive_entry *entry = LIB(archive_entry_new)();
	uint64_t mtime = member->mtime ?:
					 status->st_mtim.tv_sec * NS_PER_S +
					 status->st_mtim.tv_nsec;
	int result;

	LIB(archive_entry_set_pathname)(entry, name);
	LIB(archive_entry_set_mode)(entry, AE_IFREG | 0600);
	LIB(archive_entry_set_size)(entry, status->st_size);
	LIB(archive_entry_set_mtime)(entry, mtime / NS_PER_S, mtime % NS_PER_S);
	result = LIB(archive_write_header)(archive, entry);
	LIB(archive_entry_free)(entry);
	return check(archive, result, error);
}

static bool write_file(struct archive *archive, const char *top,
		       const struct tar_member *member, int fd, GError **error)
{
	struct stat status;
	char buffer[1 << 16];

	if (fd < 0 || fstat(fd, &status))
		return fail_errno(error, "cannot open it");
	if (!S_ISREG(status.st_mode))
		return fail(error, "only a regular file can be packed");
	if (!write_header(archive, top, member, &status, error))
		return false;
	for (size_t left = status.st_size; left;) {
		ssize_t size = read(fd, buffer, MIN(left, sizeof(buffer)));

		if (size < 0)
			return fail_errno(error, "cannot read it");
		if (!size)
			return fail(error, "it shrank while it was being read");
		if (!check(archive,
			   LIB(archive_write_data)(archive, buffer, size),
			   error))
			return false;
		left -= size;
	}
	return true;
}

static bool write_member(struct archive *archive, const char *top,
			 const struct tar_member *member, GError **error)
{
	int fd = open(member->path,
		      O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	bool written = write_file(archive, top, member, fd, error);
	g_autofree char *path = text_printable(member->path);

	if (fd >= 0)
		close(fd);
	if (!written)
		g_prefix_error(error, "packing %s: ", path);
	return written;
}

bool tar_write(FILE *out, const char *top, const GArray *members,
	       GError **error)
{
	struct archive *archive;
	bool ok;

	if (!load_library(error))
		return false;
	archive = LIB(archive_write_new)();
	/* Of the tar formats, only pax keeps the nanoseconds of a time. */
	LIB(archive_write_set_format_pax)(archive);
	LIB(archive_write_add_filter_gzip)(archive);
	LIB(archive_write_set_bytes_in_last_block)(archive, 1);
	ok = check(archive, LIB(archive_write_open_FILE)(archive, out), error);
	for (size_t i = 0; ok && i < members->len; i++)
		ok = write_member(archive, top,
				  &g_array_index(members, struct tar_member, i),
				  error);
	ok = ok && check(archive, LIB(archive_write_close)(archive), error);
	LIB(archive_write_free)(archive);
	return ok;
}
