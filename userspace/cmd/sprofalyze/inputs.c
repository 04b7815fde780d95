// SPDX-License-Identifier: GPL-2.0
#include "cmd/sprofalyze/inputs.h"

#include <sys/stat.h>

#include "cmd/defaults.h"
#include "model/bundle.h"

char **inputs_list(const struct request *request)
{
	GPtrArray *paths = g_ptr_array_new();

	for (char **path = request->inputs; path && *path; path++)
		g_ptr_array_add(paths, *path);
	for (char **path = request->operands; *path; path++)
		g_ptr_array_add(paths, *path);
	if (!paths->len)
		g_ptr_array_add(paths, DEFAULT_OUTPUT);
	g_ptr_array_add(paths, NULL);
	return (char **)g_ptr_array_free(paths, false);
}

bool inputs_is_archive(const char *path)
{
	return g_str_has_suffix(path, ".tar.gz") ||
	       g_str_has_suffix(path, ".tgz");
}

/* In a shared folder such as /tmp, anyone could have made one of that name. */
static void add_place(char ***places, const char *profile, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(profile);
	g_autofree char *place = g_build_filename(folder, name, NULL);
	g_autofree char *top = g_path_get_dirname(place);
	size_t count = *places ? g_strv_length(*places) : 0;
	struct stat file, beside;

	if (stat(profile, &file) || lstat(top, &beside) ||
	    file.st_uid != beside.st_uid ||
	    (count && g_strv_contains((const char *const *)*places, place)))
		return;
	*places = g_renew(char *, *places, count + 2);
	(*places)[count] = g_steal_pointer(&place);
	(*places)[count + 1] = NULL;
}

void inputs_add_unpacked(struct request *request, char *const *paths)
{
	for (; *paths; paths++) {
		add_place(&request->binaries, *paths, BUNDLE_BINARIES);
		add_place(&request->sources, *paths, BUNDLE_SOURCES);
	}
}
