// SPDX-License-Identifier: GPL-2.0
#include "load/series_files.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <unistd.h>

#include "base/text.h"

#define DATE "-20270101T000000.000Z"
#define PATTERN "*-[0-9]*T[0-9]*.[0-9][0-9][0-9]Z"

/* "web" is not the start of another series, "web2". */
static bool belongs(const char *name, const char *prefix)
{
	if (*name == '.' || fnmatch(PATTERN, name, 0))
		return false;
	return !prefix || (g_str_has_prefix(name, prefix) &&
			   strlen(prefix) + strlen(DATE) >= strlen(name));
}

GStrv series_files(const char *path)
{
	bool whole = g_file_test(path, G_FILE_TEST_IS_DIR);
	g_autofree char *directory = whole ? g_strdup(path) :
					     g_path_get_dirname(path);
	g_autofree char *prefix = whole ? NULL : g_path_get_basename(path);
	g_autoptr(GDir) listing = whole || access(path, F_OK) ?
					  g_dir_open(directory, 0, NULL) :
					  NULL;
	GPtrArray *files = g_ptr_array_new();
	const char *name;

	while (listing && (name = g_dir_read_name(listing)))
		if (belongs(name, prefix))
			g_ptr_array_add(files,
					whole || strchr(path, '/') ?
						g_build_filename(directory,
								 name, NULL) :
						g_strdup(name));
	g_ptr_array_sort(files, texts_compare);
	if (files->len)
		g_ptr_array_add(files, NULL);
	return (GStrv)g_ptr_array_free(files, !files->len);
}
