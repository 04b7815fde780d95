// SPDX-License-Identifier: GPL-2.0
#include "record/import/binaries.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "debuginfo/search.h"
#include "digest/digest.h"
#include "record/binaries/objects.h"

#define NO_ID "the recording has no build ID for it, and "

char *binaries_perf_cache(void)
{
	const char *chosen = g_getenv("PERF_BUILDID_DIR");

	return chosen ? g_strdup(chosen) :
			g_build_filename(g_get_home_dir(), ".debug", NULL);
}

char *binaries_cached(const struct build_id *id, const char *name)
{
	g_autofree char *cache = binaries_perf_cache();
	g_autofree char *entry = search_build_id_name(id->bytes, id->size);

	return g_build_filename(cache, entry, name, NULL);
}

/* Looks first, since merely opening a device can have effects. */
int binaries_open(const char *path, struct stat *status, GError **error)
{
	int fd = -1;

	if (!stat(path, status)) {
		if (!S_ISREG(status->st_mode)) {
			fail(error, "it is not a regular file");
			return -1;
		}
		fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	}
	if (fd < 0)
		fail_errno(error, "cannot open it");
	else
		fstat(fd, status);
	return fd;
}

/* Closes @fd. */
static GBytes *digest_and_close(int fd, struct sprof_object_record *object,
				GError **error)
{
	struct stat status;
	GBytes *digest;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &status)) {
		object->file_size = status.st_size;
		object->mtime_sec = status.st_mtim.tv_sec;
		object->mtime_nsec = status.st_mtim.tv_nsec;
	}
	digest = digest_build(fd, error);
	close(fd);
	return digest;
}

static bool take_code(const struct candidate *candidate, void *fd,
		      GError **error)
{
	if (!contents_check(candidate, CONTENTS_CODE, error))
		return false;
	*(int *)fd = fcntl(candidate->fd, F_DUPFD_CLOEXEC, 0);
	return *(int *)fd >= 0 || fail_errno(error, "cannot open it");
}

static int open_by_id(const struct binaries *binaries, const char *path,
		      const struct build_id *id, GError **error)
{
	static const struct search_spec spec = { .code = true,
						 .take = take_code };
	struct recorded_file file = { .path = path,
				      .build_id = id->bytes,
				      .build_id_size = id->size };
	int fd = -1;

	search_build(&file, binaries->places, &spec, &fd, error);
	return fd;
}

/* On btrfs and overlayfs, stat() gives another device than the mapping's. */
static bool is_same_inode(const struct binaries *binaries, int fd,
			  const struct stat *status,
			  const struct perf_file *file)
{
	long generation = 0;

	return status->st_ino == file->inode &&
	       (binaries->origin->same_host ||
		(!binaries->survey->file->host &&
		 status->st_dev == makedev(file->major, file->minor))) &&
	       (!file->generation ||
		ioctl(fd, FS_IOC_GETVERSION, &generation) ||
		(uint32_t)generation == (uint32_t)file->generation);
}

static int64_t mapped_at(const struct binaries *binaries,
			 const struct perf_file *file, int64_t epoch)
{
	return epoch + (int64_t)survey_first_mapped(binaries->survey, file);
}

static bool check_unchanged(const struct binaries *binaries, int fd,
			    const struct stat *status,
			    const struct perf_file *file, GError **error)
{
	int64_t epoch = binaries->origin->epoch;

	if (!is_same_inode(binaries, fd, status, file))
		return fail(error, "another file is there now");
	if (!epoch)
		return fail(error, "no date to compare the file's with");
	return date_of(status->st_ctim.tv_sec, status->st_ctim.tv_nsec) <=
		       mapped_at(binaries, file, epoch) ||
	       fail(error, "the file has been written or linked since it ran");
}

static int open_unchanged(const struct binaries *binaries,
			  const struct perf_file *file, GError **error)
{
	struct stat status;
	int fd = binaries_open(file->path, &status, error);

	if (fd < 0 || check_unchanged(binaries, fd, &status, file, error))
		return fd;
	close(fd);
	return -1;
}

/* A file of the same name that -b gives, or that is in a directory that it gives. */
static int open_given(const char *place, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *given = g_path_get_basename(place);
	g_autofree char *whole = g_build_filename(place, path, NULL);
	g_autofree char *within = g_build_filename(place, name, NULL);
	struct stat status;
	int fd = strcmp(name, given) ? -1 : binaries_open(place, &status, NULL);

	if (fd < 0)
		fd = binaries_open(whole, &status, NULL);
	return fd < 0 ? binaries_open(within, &status, NULL) : fd;
}

static void add_name(GPtrArray *names, const char *path)
{
	g_ptr_array_add(names, g_path_get_basename(path));
}

static int open_without_id(struct binaries *binaries,
			   const struct perf_file *file, GError **error)
{
	g_autoptr(GError) cause = NULL;
	int fd = open_unchanged(binaries, file, &cause);

	for (const char *const *place = binaries->places;
	     fd < 0 && place && *place; place++) {
		fd = open_given(*place, file->path);
		if (fd >= 0)
			add_name(binaries->unchecked, file->path);
	}
	if (fd < 0)
		fail(error, NO_ID "%s", cause->message);
	return fd;
}

static bool has_build_id(const char *path, const struct build_id *id)
{
	struct stat status;
	int fd = binaries_open(path, &status, NULL);
	const void *bytes = NULL;
	ssize_t size;
	bool has;
	Elf *elf;

	if (fd < 0)
		return false;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	size = dwelf_elf_gnu_build_id(elf, &bytes);
	has = size > 0 && build_id_is(id, bytes, size);
	elf_end(elf);
	close(fd);
	return has;
}

static bool is_within(struct statx_timestamp time, int64_t from, int64_t until)
{
	int64_t date = date_of(time.tv_sec, time.tv_nsec);

	return date > from && date <= until;
}

/* Whether the file at its path came there, or changed, between its mapping and the end. */
static bool changed_meanwhile(const struct binaries *binaries,
			      const struct perf_file *file)
{
	int64_t epoch = binaries->origin->epoch;
	int64_t from = mapped_at(binaries, file, epoch);
	int64_t until = epoch + (int64_t)binaries->survey->last;
	struct statx status;

	if (statx(AT_FDCWD, file->path, 0, STATX_BASIC_STATS | STATX_BTIME,
		  &status))
		return false;
	/* overlayfs may use the upper half. */
	if (file->inode && (uint32_t)status.stx_ino != (uint32_t)file->inode)
		return is_within(status.stx_mask & STATX_BTIME ?
					 status.stx_btime :
					 status.stx_mtime,
				 -1, until);
	/* perf links it into its cache at the end, which counts as a change. */
	return is_within(status.stx_mtime, from, until) ||
	       (status.stx_nlink == 1 &&
		is_within(status.stx_ctime, from, until));
}

/*
 * perf reads the header's IDs from the paths once the recording has ended. So an ID says
 * nothing of a file that was replaced, or rewritten, before that.
 */
static struct build_id header_id(const struct binaries *binaries,
				 const struct perf_file *file)
{
	struct build_id id =
		perf_data_build_id(binaries->survey->file, file->path);

	if (id.size && (survey_was_replaced(binaries->survey, file->path) ||
			(binaries->origin->same_boot &&
			 changed_meanwhile(binaries, file) &&
			 has_build_id(file->path, &id))))
		id.size = 0;
	return id;
}

static GBytes *digest_file(struct binaries *binaries,
			   const struct perf_file *file,
			   struct sprof_object_record *object, GError **error)
{
	struct build_id id = build_id_of(file);

	if (!id.size)
		id = header_id(binaries, file);
	return digest_and_close(
		id.size ? open_by_id(binaries, file->path, &id, error) :
			  open_without_id(binaries, file, error),
		object, error);
}

/* Takes @bytes, and returns them if they are of the build @id. */
static GBytes *keep_if_build(GBytes *bytes, const struct build_id *id)
{
	struct digest digest;

	if (bytes &&
	    digest_parse(&digest, g_bytes_get_data(bytes, NULL),
			 g_bytes_get_size(bytes), NULL) &&
	    build_id_is(id, digest.build_id, digest.build_id_size))
		return bytes;
	g_bytes_unref(bytes);
	return NULL;
}

static GBytes *digest_recorded_vdso(const struct binaries *binaries,
				    struct sprof_object_record *object,
				    GError **error)
{
	struct build_id id =
		perf_data_build_id(binaries->survey->file, "[vdso]");
	g_autofree char *cached = binaries_cached(&id, "vdso");
	struct stat status;
	GBytes *bytes;

	if (!id.size && binaries->same_kernel)
		return objects_digest_vdso(error);
	bytes = keep_if_build(objects_digest_vdso(NULL), &id);
	if (!bytes && id.size)
		bytes = keep_if_build(
			digest_and_close(binaries_open(cached, &status, NULL),
					 object, NULL),
			&id);
	if (!bytes)
		fail(error, "it is not known to be the running kernel's");
	return bytes;
}

GBytes *binaries_digest(struct binaries *binaries, const struct perf_file *file,
			struct sprof_object_record *object, GError **error)
{
	GBytes *digest = object->kind == SPROF_OBJECT_VDSO ?
				 digest_recorded_vdso(binaries, object, error) :
				 digest_file(binaries, file, object, error);

	if (digest)
		return digest;
	add_name(binaries->missing, file->path);
	if (!binaries->why_missing)
		binaries->why_missing = g_strdup((*error)->message);
	return NULL;
}

void binaries_init(struct binaries *binaries, const struct survey *survey,
		   const struct origin *origin, const char *const *places)
{
	*binaries = (struct binaries){
		.survey = survey,
		.origin = origin,
		.places = places,
		.unchecked = g_ptr_array_new_with_free_func(g_free),
		.missing = g_ptr_array_new_with_free_func(g_free),
	};
}

void binaries_deinit(struct binaries *binaries)
{
	g_ptr_array_unref(binaries->unchecked);
	g_ptr_array_unref(binaries->missing);
	g_free(binaries->why_missing);
}
