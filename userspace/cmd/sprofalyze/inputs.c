// SPDX-License-Identifier: GPL-2.0
/* The profiles that a request names, and what came with them. */
#include "cmd/sprofalyze/sprofalyze.h"

#include <sys/stat.h>
#include <unistd.h>

#include "cmd/message.h"
#include "load/load.h"
#include "load/series_files.h"
#include "record/import/binaries.h"
#include "record/import/import.h"
#include "source/bundle.h"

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

void inputs_expand_series(struct request *request)
{
	g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
	g_autofree char **given = inputs_list(request);

	for (char **path = given; *path; path++) {
		g_auto(GStrv) series = request->apart ? NULL :
							series_files(*path);

		for (char **file = series; file && *file; file++)
			g_strv_builder_add(paths, *file);
		if (!series)
			g_strv_builder_add(paths, *path);
	}
	g_strfreev(request->inputs);
	g_strfreev(request->operands);
	request->inputs = g_strv_builder_end(paths);
	request->operands = g_new0(char *, 1);
}

bool inputs_is_archive(const char *path)
{
	return g_str_has_suffix(path, ".tar.gz") ||
	       g_str_has_suffix(path, ".tgz");
}

/* Takes @place. */
static void append_place(char ***places, char *place)
{
	size_t count = *places ? g_strv_length(*places) : 0;

	if (count && g_strv_contains((const char *const *)*places, place)) {
		g_free(place);
		return;
	}
	*places = g_renew(char *, *places, count + 2);
	(*places)[count] = place;
	(*places)[count + 1] = NULL;
}

/*
 * The owners must match: in /tmp, anyone could have made a directory of that name.
 */
static void add_place(char ***places, const char *profile, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(profile);
	g_autofree char *place = g_build_filename(folder, name, NULL);
	g_autofree char *top = g_path_get_dirname(place);
	struct stat file, beside;

	if (!stat(profile, &file) && !lstat(top, &beside) &&
	    file.st_uid == beside.st_uid)
		append_place(places, g_steal_pointer(&place));
}

void inputs_add_unpacked(struct request *request, char *const *paths)
{
	for (; *paths; paths++) {
		add_place(&request->binaries, *paths, BUNDLE_BINARIES);
		add_place(&request->sources, *paths, BUNDLE_SOURCES);
	}
}

static bool convert(void *context, int *fd, bool *converted, GError **error)
{
	struct request *request = context;
	g_autofree char *cache = NULL;
	int profile;

	if (!import_recognises(*fd))
		return true;
	/* The views need the binaries that the import finds there. */
	cache = binaries_perf_cache();
	if (g_file_test(cache, G_FILE_TEST_IS_DIR))
		append_place(&request->binaries, g_steal_pointer(&cache));
	profile = import_perf_data(*fd, (const char *const *)request->binaries,
				   error);
	if (profile < 0)
		return false;
	close(*fd);
	*fd = profile;
	*converted = true;
	return true;
}

void inputs_accept_perf_data(struct request *request)
{
	model_set_converter(convert, request);
}
