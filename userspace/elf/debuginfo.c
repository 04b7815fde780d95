// SPDX-License-Identifier: GPL-2.0
/*
 * The places are libdwfl's standard ones, but they are opened here. libdwfl
 * would wait for ever on a FIFO, and libdw takes a dwz file without checking
 * its build ID.
 */
#include "elf/debuginfo.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_PLACE "/usr/lib/debug"

/* How near a candidate came. The user hears of the nearest. */
enum miss {
	MISS_ABSENT,
	MISS_UNREADABLE,
	MISS_CONTENT
};

struct search {
	const struct recorded_file *file;
	const char *const *places;
	/* The .gnu_debuglink of the right binary, once that has been seen. */
	char *link;
	char *link_folder;
	uint32_t link_crc;
	bool following_link;
	struct debuginfo *found;
	enum miss miss;
	char *reason;
};

static G_GNUC_PRINTF(3, 4) bool missed(struct search *search, enum miss miss,
				       const char *format, ...)
{
	va_list args;

	/* An ELF file met later, such as a stale debug file, says more. */
	if (search->reason && miss <= search->miss && miss != MISS_CONTENT)
		return false;
	g_free(search->reason);
	va_start(args, format);
	search->reason = g_strdup_vprintf(format, args);
	va_end(args);
	search->miss = miss;
	return false;
}

static uint32_t file_crc(int fd)
{
	uint8_t buffer[1 << 16];
	uint32_t crc = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, buffer, sizeof(buffer), at)) > 0;
	     at += size)
		crc = crc32(crc, buffer, size);
	return crc;
}

/* What tells it from the recorded build, or NULL if nothing does. */
static const char *difference(const struct search *search, Elf *elf, int fd)
{
	const struct recorded_file *file = search->file;
	struct stat status;
	const void *id;

	if (file->build_id_size) {
		size_t size = dwelf_elf_gnu_build_id(elf, &id);

		if (size != file->build_id_size ||
		    memcmp(id, file->build_id, size))
			return "build ID";
		return NULL;
	}
	if (!fstat(fd, &status) && (uint64_t)status.st_size == file->size &&
	    status.st_mtim.tv_sec == file->mtime_sec &&
	    status.st_mtim.tv_nsec == file->mtime_nsec)
		return NULL;
	if (!search->following_link)
		return "size or modification time";
	return file_crc(fd) != search->link_crc ? "checksum" : NULL;
}

static char *real_folder(const char *path)
{
	g_autofree char *real = realpath(path, NULL);

	return g_path_get_dirname(real ?: path);
}

static void note_link(struct search *search, Elf *elf, const char *path)
{
	if (search->link)
		return;
	search->link =
		g_strdup(dwelf_elf_gnu_debuglink(elf, &search->link_crc));
	if (search->link)
		search->link_folder = real_folder(path);
}

static bool accept_elf(struct search *search, Elf *elf, int fd,
		       const char *path)
{
	const char *differs;
	Dwarf_CU *first;
	Dwarf *dwarf;

	if (elf_kind(elf) != ELF_K_ELF)
		return missed(search, MISS_UNREADABLE, "%s is not an ELF file",
			      path);
	differs = difference(search, elf, fd);
	if (differs)
		return missed(
			search, MISS_CONTENT,
			"%s is not from the build that was recorded: its %s differs",
			path, differs);
	note_link(search, elf, path);
	dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	/* A dwz file may hold only strings; a binary only .debug_frame. */
	if (!dwarf ||
	    (dwarf_get_units(dwarf, NULL, &first, NULL, NULL, NULL, NULL) &&
	     !dwarf_getstring(dwarf, 0, NULL))) {
		dwarf_end(dwarf);
		return missed(
			search, MISS_CONTENT,
			"%s has no debug information; build it with -g, or install its debug package",
			path);
	}
	elf_cntl(elf, ELF_C_FDDONE);
	search->found = g_new(struct debuginfo, 1);
	*search->found = (struct debuginfo){ g_strdup(path), real_folder(path),
					     elf, dwarf, NULL };
	return true;
}

/* Takes @fd. The file is read, not mapped: a rebuild may truncate it. */
static void try_descriptor(struct search *search, int fd, const char *path)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);

	if (!accept_elf(search, elf, fd, path))
		elf_end(elf);
	close(fd);
}

static void try_path(struct search *search, const char *path)
{
	struct stat status;
	int fd = -1;

	if (search->found)
		return;
	/* Merely opening a device can have effects. */
	if (!stat(path, &status)) {
		if (!S_ISREG(status.st_mode)) {
			missed(search, MISS_UNREADABLE,
			       "%s is not a regular file", path);
			return;
		}
		fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	}
	if (fd >= 0)
		try_descriptor(search, fd, path);
	else
		missed(search,
		       errno == ENOENT || errno == ENOTDIR ? MISS_ABSENT :
							     MISS_UNREADABLE,
		       "cannot open %s: %s", path, g_strerror(errno));
}

static void try_in(struct search *search, const char *root, const char *folder,
		   const char *name)
{
	g_autofree char *path = g_build_filename(root, folder, name, NULL);

	try_path(search, path);
}

static void try_build_id(struct search *search, const char *root)
{
	const struct recorded_file *file = search->file;
	g_autoptr(GString) name = g_string_new(NULL);

	if (!file->build_id_size)
		return;
	for (size_t i = 0; i < file->build_id_size; i++)
		g_string_append_printf(name, i ? "%02x" : "%02x/",
				       file->build_id[i]);
	try_in(search, root, ".build-id", name->str);
	try_in(search, root, ".build-id", g_string_append(name, ".debug")->str);
}

static void try_place(struct search *search, const char *place,
		      const char *folder, const char *name)
{
	if (!g_file_test(place, G_FILE_TEST_IS_DIR)) {
		try_path(search, place);
		return;
	}
	try_in(search, place, "", name);
	try_in(search, place, folder, name);
}

static void try_places(struct search *search, const char *folder,
		       const char *name)
{
	for (const char *const *place = search->places; place && *place;
	     place++)
		try_place(search, *place, folder, name);
	try_place(search, SYSTEM_PLACE, folder, name);
}

static void try_link(struct search *search)
{
	search->following_link = true;
	try_in(search, search->link_folder, "", search->link);
	try_in(search, search->link_folder, ".debug", search->link);
	try_places(search, search->link_folder, search->link);
}

/* With no folders to search, libdwfl goes straight to debuginfod. */
static void try_servers(struct search *search)
{
	static char *no_folders = "";
	static const Dwfl_Callbacks callbacks = { .debuginfo_path =
							  &no_folders };
	const struct recorded_file *file = search->file;
	Dwfl *dwfl = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_module(dwfl, file->path, 0, 1);
	g_autofree char *path = NULL;
	int fd = -1;

	if (!dwfl_module_report_build_id(module, file->build_id,
					 file->build_id_size, 0))
		fd = dwfl_standard_find_debuginfo(module, NULL, file->path, 0,
						  NULL, NULL, 0, &path);
	if (fd >= 0)
		try_descriptor(search, fd, path ?: file->path);
	dwfl_end(dwfl);
}

static struct debuginfo *find(const struct recorded_file *file,
			      const char *const *places, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(file->path);
	g_autofree char *name = g_path_get_basename(file->path);
	struct search search = { .file = file, .places = places };

	try_path(&search, file->path);
	try_places(&search, folder, name);
	for (const char *const *place = places; place && *place; place++)
		try_build_id(&search, *place);
	try_build_id(&search, SYSTEM_PLACE);
	if (search.link)
		try_link(&search);
	if (!search.found && file->build_id_size)
		try_servers(&search);
	if (!search.found)
		fail(error, "%s", search.reason);
	g_free(search.link);
	g_free(search.link_folder);
	g_free(search.reason);
	return search.found;
}

char *debuginfo_join(const char *folder, const char *name)
{
	if (!folder || g_path_is_absolute(name))
		return g_strdup(name);
	return g_build_filename(folder, name, NULL);
}

static bool find_shared(struct debuginfo *info, const char *const *places,
			GError **error)
{
	g_autofree char *path = NULL;
	const char *name;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->dwarf, &name, &id);

	if (size <= 0)
		return true;
	path = debuginfo_join(info->folder, name);
	info->shared = find(&(struct recorded_file){ .path = path,
						     .build_id = id,
						     .build_id_size = size },
			    places, error);
	if (!info->shared) {
		g_prefix_error(
			error,
			"%s keeps part of its debug information in another file: ",
			info->path);
		return false;
	}
	dwarf_setalt(info->dwarf, info->shared->dwarf);
	return true;
}

struct debuginfo *debuginfo_open(const struct recorded_file *file,
				 const char *const *places, GError **error)
{
	struct debuginfo *info;

	elf_version(EV_CURRENT);
	info = find(file, places, error);
	if (info && !find_shared(info, places, error))
		g_clear_pointer(&info, debuginfo_close);
	return info;
}

void debuginfo_close(struct debuginfo *info)
{
	if (!info)
		return;
	dwarf_end(info->dwarf);
	elf_end(info->elf);
	debuginfo_close(info->shared);
	g_free(info->folder);
	g_free(info->path);
	g_free(info);
}
