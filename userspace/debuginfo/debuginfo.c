// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/debuginfo.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"

static int look_no_further(Dwfl_Module *module, void **data, const char *name,
			   Dwarf_Addr base, const char *path, const char *link,
			   GElf_Word crc, char **found)
{
	return -1;
}

/* A module's DWARF means nothing until its sections are given addresses. */
static void relocate_dwarf(struct debuginfo *info,
			   const struct candidate *candidate)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = look_no_further,
		.section_address = dwfl_offline_section_address,
	};
	int fd = fcntl(candidate->fd, F_DUPFD_CLOEXEC, 0);
	Dwfl_Module *module;
	Dwarf_Addr bias;

	info->relocator = dwfl_begin(&callbacks);
	module = dwfl_report_offline(info->relocator, "", candidate->path, fd);
	dwfl_report_end(info->relocator, NULL, NULL);
	if (module)
		info->dwarf = dwfl_module_getdwarf(module, &bias);
	else
		close(fd);
}

static void end_dwarf(struct debuginfo *info)
{
	if (info->relocator)
		dwfl_end(info->relocator);
	else
		dwarf_end(info->dwarf);
}

/* A dwz file may hold only strings; a binary only .debug_frame. */
static bool is_empty(Dwarf *dwarf)
{
	Dwarf_CU *first;

	return dwarf_get_units(dwarf, NULL, &first, NULL, NULL, NULL, NULL) &&
	       !dwarf_getstring(dwarf, 0, NULL);
}

static bool take(const struct candidate *candidate, void *result,
		 GError **error)
{
	struct debuginfo info = { .elf = candidate->elf };
	struct stat status;

	if (candidate->file->kind == RECORDED_MODULE)
		relocate_dwarf(&info, candidate);
	else
		info.dwarf = dwarf_begin_elf(info.elf, DWARF_C_READ, NULL);
	if (!info.dwarf || is_empty(info.dwarf)) {
		end_dwarf(&info);
		return search_lacks(candidate, "debug information", error);
	}
	if (!fstat(candidate->fd, &status))
		info.mtime = status.st_mtim.tv_sec * NS_PER_S +
			     status.st_mtim.tv_nsec;
	if (candidate->file->kind != RECORDED_FILE)
		info.symbols = ksyms_create(info.elf);
	elf_cntl(info.elf, ELF_C_FDDONE);
	close(candidate->fd);
	info.path = g_strdup(candidate->path);
	info.dir = search_real_dir(candidate->path);
	*(struct debuginfo **)result = g_memdup2(&info, sizeof(info));
	return true;
}

static struct debuginfo *find(const struct recorded_file *file,
			      const char *const *places, GError **error)
{
	static const struct search_spec spec = { .keeps_open = true,
						 .take = take };
	struct debuginfo *info = NULL;

	search_build(file, places, &spec, &info, error);
	return info;
}

char *debuginfo_join(const char *dir, const char *name)
{
	if (!dir || g_path_is_absolute(name))
		return g_strdup(name);
	return g_build_filename(dir, name, NULL);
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
	path = debuginfo_join(info->dir, name);
	info->shared = find(&(struct recorded_file){ .path = path,
						     .build_id = id,
						     .build_id_size = size },
			    places, error);
	if (!info->shared) {
		g_prefix_error(
			error,
			"%s keeps part of its debug information in another file: ",
			info->path);
		if (error)
			(*error)->code = 0;
		return false;
	}
	info->shared_name = search_build_id_name(id, size);
	dwarf_setalt(info->dwarf, info->shared->dwarf);
	return true;
}

struct debuginfo *debuginfo_open(const struct recorded_file *file,
				 const char *const *places, GError **error)
{
	struct debuginfo *info = find(file, places, error);

	if (info && !find_shared(info, places, error))
		g_clear_pointer(&info, debuginfo_close);
	return info;
}

void debuginfo_close(struct debuginfo *info)
{
	if (!info)
		return;
	ksyms_destroy(info->symbols);
	end_dwarf(info);
	elf_end(info->elf);
	debuginfo_close(info->shared);
	g_free(info->shared_name);
	g_free(info->dir);
	g_free(info->path);
	g_free(info);
}
