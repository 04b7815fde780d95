// SPDX-License-Identifier: GPL-2.0
/*
 * The places are libdwfl's standard ones, but they are opened here. libdwfl
 * would wait for ever on a FIFO, and libdw takes a dwz file without checking
 * its build ID.
 */
#include "debuginfo/search.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/cache.h"
#include "debuginfo/servers.h"

#define SYSTEM_PLACE "/usr/lib/debug"

/*
 * Why a candidate was rejected. The user is told of the latest kind in this
 * list.
 */
enum miss {
	MISS_ABSENT,
	MISS_UNREADABLE,
	MISS_OTHER_KERNEL, /* several may be installed side by side */
	MISS_CONTENT,
	MISS_PRIVATE
};

struct search {
	const struct recorded_file *file;
	const char *const *places;
	const struct search_spec *spec;
	void *result;
	/* The .gnu_debuglink of the right binary, once that has been seen. */
	char *link;
	char *link_dir;
	uint32_t link_crc;
	bool following_link;
	bool on_copy;
	bool seen; /* a file of the right build */
	bool found;
	enum miss miss;
	int code; /* of the error */
	char *reason;
};

static G_GNUC_PRINTF(3, 4) bool missed(struct search *search, enum miss miss,
				       const char *format, ...)
{
	va_list args;

	/* An ELF file met later, such as a stale debug file, says more. */
	if (search->reason && (miss < search->miss ||
			       (miss == search->miss && miss != MISS_CONTENT)))
		return false;
	g_free(search->reason);
	va_start(args, format);
	search->reason = g_strdup_vprintf(format, args);
	va_end(args);
	search->miss = miss;
	search->code = 0;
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
	    (search->on_copy || (status.st_mtim.tv_sec == file->mtime_sec &&
				 status.st_mtim.tv_nsec == file->mtime_nsec)))
		return NULL;
	if (!search->following_link)
		return "size or modification time";
	return file_crc(fd) != search->link_crc ? "checksum" : NULL;
}

bool search_lacks(const struct candidate *candidate, const char *what,
		  GError **error)
{
	g_set_error(error, SPROF_ERROR, SEARCH_STRIPPED, "%s has no %s",
		    candidate->path, what);
	return false;
}

char *search_build_id_name(const uint8_t *id, size_t size)
{
	GString *name = g_string_new(".build-id/");

	for (size_t i = 0; i < size; i++)
		g_string_append_printf(name, i ? "%02x" : "%02x/", id[i]);
	return g_string_free(name, false);
}

char *search_real_dir(const char *path)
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
		search->link_dir = search_real_dir(path);
}

static bool accept_elf(struct search *search, Elf *elf, int fd,
		       const char *path)
{
	struct candidate candidate = { search->file, path, fd, elf };
	g_autoptr(GError) error = NULL;
	const char *differs;

	if (elf_kind(elf) != ELF_K_ELF)
		return missed(search, MISS_UNREADABLE, "%s is not an ELF file",
			      path);
	differs = difference(search, elf, fd);
	if (differs)
		return missed(
			search,
			search->file->kind == RECORDED_FILE ? MISS_CONTENT :
							      MISS_OTHER_KERNEL,
			"%s is not from the build that was recorded: its %s differs",
			path, differs);
	note_link(search, elf, search->on_copy ? search->file->path : path);
	search->seen = true;
	search->found = search->spec->take(&candidate, search->result, &error);
	if (search->found)
		return true;
	/* The build was found, so an unreadable cached copy no longer matters. */
	search->miss = MISS_CONTENT;
	missed(search, MISS_CONTENT, "%s", error->message);
	search->code = error->code;
	return false;
}

/*
 * Takes @fd. The file is read, not mapped: a rebuild may truncate it. A module
 * may be compressed, and is then unpacked in memory.
 */
static void try_descriptor(struct search *search, int fd, const char *path)
{
	Elf *elf = search->file->kind == RECORDED_MODULE ?
			   dwelf_elf_begin(fd) :
			   elf_begin(fd, ELF_C_READ, NULL);

	if (accept_elf(search, elf, fd, path) && search->spec->keeps_open)
		return;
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

static void try_in(struct search *search, const char *root, const char *dir,
		   const char *name)
{
	g_autofree char *path = g_build_filename(root, dir, name, NULL);

	try_path(search, path);
}

static void try_build_id(struct search *search, const char *root)
{
	const struct recorded_file *file = search->file;
	g_autofree char *name =
		search_build_id_name(file->build_id, file->build_id_size);
	g_autofree char *debug = g_strconcat(name, ".debug", NULL);

	if (!file->build_id_size)
		return;
	/* In perf's cache, the name leads to a directory. */
	try_in(search, root, name, "elf");
	try_in(search, root, name, "debug");
	try_in(search, root, "", name);
	try_in(search, root, "", debug);
}

static void try_place(struct search *search, const char *place, const char *dir,
		      const char *name)
{
	if (!g_file_test(place, G_FILE_TEST_IS_DIR)) {
		try_path(search, place);
		return;
	}
	try_in(search, place, "", name);
	try_in(search, place, dir, name);
}

static void try_places(struct search *search, const char *dir, const char *name)
{
	for (const char *const *place = search->places; place && *place;
	     place++)
		try_place(search, *place, dir, name);
	try_place(search, SYSTEM_PLACE, dir, name);
}

static void try_link(struct search *search)
{
	search->following_link = true;
	try_in(search, search->link_dir, "", search->link);
	try_in(search, search->link_dir, ".debug", search->link);
	try_places(search, search->link_dir, search->link);
}

static void try_servers(struct search *search)
{
	const struct recorded_file *file = search->file;
	g_autofree char *path = NULL;
	int fd = servers_fetch(file->path, file->build_id, file->build_id_size,
			       search->spec->code, &path);

	if (fd >= 0)
		try_descriptor(search, fd, path ?: search->file->path);
}

/* False if no copy was kept, or if it is not for this user to read. */
static bool try_copy(struct search *search, enum cache_owner owner,
		     const char *key)
{
	g_autofree char *path = NULL;

	if (!*key || key[strspn(key, "0123456789abcdef-")])
		return false;
	path = cache_path(owner, CACHE_BINARIES, key);
	if (!path || access(path, F_OK))
		return false;
	if (access(path, R_OK))
		return missed(
			search, MISS_PRIVATE,
			"%s is gone, and the copy that was kept is another user's; use sudo",
			search->file->path);
	search->on_copy = true;
	try_path(search, path);
	search->on_copy = false;
	return search->seen;
}

static bool try_copies(struct search *search)
{
	for (const char *const *key = search->file->cache_keys; key && *key;
	     key++)
		if (try_copy(search, CACHE_OF_ROOT, *key) ||
		    try_copy(search, CACHE_OF_USER, *key))
			return true;
	return false;
}

static void try_user_file(struct search *search)
{
	const char *path = search->file->path;
	g_autofree char *dir = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);

	if (!search->file->untrusted && !try_copies(search))
		try_path(search, path);
	try_places(search, dir, name);
}

/* The module a_b may be in a-b.ko, a_b.ko.xz or a_b.ko.debug. */
static bool is_named_for(const struct recorded_file *file, const char *name)
{
	g_autofree char *plain = g_strdelimit(g_strdup(name), "-", '_');

	if (file->kind == RECORDED_KERNEL)
		return g_str_has_prefix(name, "vmlinux") &&
		       (!strchr(name, '.') || name[strlen("vmlinux")] == '-' ||
			g_str_has_suffix(name, ".debug"));
	return g_str_has_prefix(plain, file->path) &&
	       g_str_has_prefix(plain + strlen(file->path), ".ko");
}

/* One that the user names may be called anything, but a module is no kernel. */
static bool is_candidate(const struct recorded_file *file, const FTSENT *entry)
{
	if (entry->fts_level)
		return is_named_for(file, entry->fts_name);
	return file->kind != RECORDED_KERNEL ||
	       !g_str_has_suffix(entry->fts_name, ".ko");
}

/* @root is a file, or a tree of them. */
static void try_tree(struct search *search, const char *root)
{
	char *const roots[] = { (char *)root, NULL };
	const FTSENT *entry;
	FTS *tree;

	if (search->found)
		return;
	tree = fts_open(roots,
			FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV,
			NULL);
	if (!tree)
		return;
	while (!search->found && (entry = fts_read(tree)))
		if ((entry->fts_info == FTS_F || entry->fts_info == FTS_SL) &&
		    is_candidate(search->file, entry))
			try_path(search, entry->fts_path);
	fts_close(tree);
}

static void try_kernel_file(struct search *search)
{
	/* What comes before the release, and after it. */
	static const struct {
		enum recorded_kind kind;
		const char *head, *tail;
	} usual[] = {
		{ RECORDED_KERNEL, "/boot/vmlinux-", "" },
		{ RECORDED_KERNEL, "/lib/modules/", "/build/vmlinux" },
		{ RECORDED_KERNEL, SYSTEM_PLACE "/boot/vmlinux-", "" },
		{ RECORDED_KERNEL, SYSTEM_PLACE "/lib/modules/", "/vmlinux" },
		{ RECORDED_MODULE, "/lib/modules/", "" },
		{ RECORDED_MODULE, SYSTEM_PLACE "/lib/modules/", "" },
	};
	const struct recorded_file *file = search->file;
	const char *release = file->release;

	if (file->kind == RECORDED_KERNEL)
		missed(search, MISS_UNREADABLE,
		       "vmlinux was not found; install the kernel's debug package");
	else
		missed(search, MISS_UNREADABLE, "%s.ko was not found",
		       file->path);
	for (const char *const *place = search->places; place && *place;
	     place++)
		try_tree(search, *place);
	if (!release || !g_ascii_isalnum(*release) || strchr(release, '/'))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(usual); i++) {
		g_autofree char *path = g_strconcat(usual[i].head, release,
						    usual[i].tail, NULL);

		if (usual[i].kind == file->kind)
			try_tree(search, path);
	}
}

static void add_package(GStrvBuilder *paths, const char *dir, const char *name)
{
	g_autofree char *path = g_build_filename(dir, name, NULL);
	g_autofree char *package = g_strconcat(path, ".dwp", NULL);

	g_strv_builder_add(paths, package);
}

GStrv search_package_paths(const struct recorded_file *file,
			   const char *debug_path, const char *const *places)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	g_autofree char *dir = search_real_dir(debug_path);
	g_autofree char *name = g_path_get_basename(file->path);

	add_package(paths, "", debug_path);
	add_package(paths, "", file->path);
	add_package(paths, dir, name);
	for (; places && *places; places++) {
		g_strv_builder_add(paths, *places);
		add_package(paths, *places, name);
		add_package(paths, *places, file->path);
	}
	add_package(paths, SYSTEM_PLACE, file->path);
	return g_strv_builder_end(paths);
}

bool search_build(const struct recorded_file *file, const char *const *places,
		  const struct search_spec *spec, void *result, GError **error)
{
	struct search search = { .file = file,
				 .places = places,
				 .spec = spec,
				 .result = result };

	elf_version(EV_CURRENT);
	if (file->kind == RECORDED_FILE)
		try_user_file(&search);
	else if (file->build_id_size)
		try_kernel_file(&search);
	else
		return fail(
			error,
			"it was recorded without a build ID, so no file can be matched to it");
	for (const char *const *place = places; place && *place; place++)
		try_build_id(&search, *place);
	try_build_id(&search, SYSTEM_PLACE);
	if (search.link && !spec->code)
		try_link(&search);
	if (!search.found && file->build_id_size && !file->offline)
		try_servers(&search);
	if (!search.found)
		g_set_error_literal(error, SPROF_ERROR, search.code,
				    search.reason);
	g_free(search.link);
	g_free(search.link_dir);
	g_free(search.reason);
	return search.found;
}
