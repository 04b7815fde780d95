// SPDX-License-Identifier: GPL-2.0
#include "record/events/probe.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "helper/path_fd.h"

#define LDCONFIG "/sbin/ldconfig"

/* How ldconfig tells the machine's native libraries from 32-bit ones. */
#ifdef __aarch64__
#define NATIVE "AArch64"
#else
#define NATIVE "x86-64"
#endif

static char *find_in_library_path(const char *name)
{
	g_auto(GStrv) directories =
		g_strsplit(g_getenv("LD_LIBRARY_PATH") ?: "", ":", -1);

	for (char **directory = directories; *directory; directory++) {
		g_autofree char *path =
			g_build_filename(*directory, name, NULL);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&path);
	}
	return NULL;
}

/* Lines are "\tNAME (libc6,KIND) => PATH". */
static char *find_in_linker_cache(const char *name)
{
	g_autofree char *quoted = g_regex_escape_string(name, -1);
	g_autofree char *pattern = g_strdup_printf(
		"^\t%s(?:\\.so\\.\\S+)? \\(\\w+," NATIVE ".*?\\) => (.+)$",
		quoted);
	g_autoptr(GRegex) regex =
		g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *listing = NULL;

	if (!regex ||
	    !g_spawn_command_line_sync(LDCONFIG " -p", &listing, NULL, NULL,
				       NULL) ||
	    !g_regex_match(regex, listing, 0, &match))
		return NULL;
	return g_match_info_fetch(match, 1);
}

static char *find_by_name(const char *name)
{
	char *path = g_find_program_in_path(name);

	if (!path && (g_str_has_prefix(name, "lib") || strstr(name, ".so")))
		path = find_in_library_path(name) ?: find_in_linker_cache(name);
	if (!path && g_file_test(name, G_FILE_TEST_IS_REGULAR))
		path = g_strdup(name);
	return path;
}

char *binary_find(const char *name, GError **error)
{
	g_autofree char *shown = text_printable(name);
	g_autofree char *path = strchr(name, '/') ? g_strdup(name) :
						    find_by_name(name);
	char *real = path ? realpath(path, NULL) : NULL;

	if (!path)
		fail(error,
		     "no command or library is called '%s'; give its path, since sudo may have changed PATH",
		     shown);
	else if (!real && *name == '~')
		fail(error,
		     "cannot find %s, as the shell leaves a ~ inside a word alone; write $HOME",
		     shown);
	else if (!real)
		fail_errno(error, "cannot find %s", shown);
	return real;
}

int binary_open(const char *path, GError **error)
{
	int path_fd = open(path, O_PATH | O_CLOEXEC), fd;

	if (path_fd < 0) {
		fail_errno(error, "cannot open it");
		return -1;
	}
	fd = path_fd_open(path_fd, error);
	close(path_fd);
	return fd;
}
