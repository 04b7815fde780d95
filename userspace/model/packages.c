// SPDX-License-Identifier: GPL-2.0
#include "model/packages.h"

#include "base/text.h"

bool packages_may_own(const struct model_object *object)
{
	return object->kind != PROF_OBJECT_FILE ||
	       g_regex_match_simple("^/(usr/(?!local/)|s?bin/|lib[^/]*/)",
				    object->path, 0, 0);
}

/* dpkg knows some of what is in /usr/bin and /usr/lib as in /bin and /lib. */
static const char *unmerged(const char *path)
{
	return g_str_has_prefix(path, "/usr/") ? path + strlen("/usr") : path;
}

/* Lines of "PACKAGE[:ARCH]: PATH". Its status only says that some are unknown. */
static GStrv ask_dpkg(const GPtrArray *paths)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *answer = NULL;
	g_auto(GStrv) argv = NULL;

	g_strv_builder_add_many(builder, "dpkg-query", "--search", "--", NULL);
	for (size_t i = 0; i < paths->len; i++)
		g_strv_builder_add_many(builder, paths->pdata[i],
					unmerged(paths->pdata[i]), NULL);
	argv = g_strv_builder_end(builder);
	if (paths->len)
		g_spawn_sync(NULL, argv, NULL,
			     G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
			     NULL, NULL, &answer, NULL, NULL, NULL);
	return g_strsplit(answer ?: "", "\n", 0);
}

/* Nearly all are made automatically; these few are in the main archive. */
static char *debug_package(const char *package)
{
	g_autoptr(GRegex) regex = g_regex_new(
		"^(libc6$|(lib)?python3\\.[0-9]+(?=$|-minimal$|-stdlib$))", 0,
		0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	bool special = g_regex_match(regex, package, 0, &match);
	g_autofree char *stem = special ? g_match_info_fetch(match, 0) :
					  text_printable(package);

	return g_strconcat(stem, special ? "-dbg" : "-dbgsym", NULL);
}

GHashTable *packages_for_debugging(const GPtrArray *paths)
{
	GHashTable *packages =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
	g_auto(GStrv) lines = ask_dpkg(paths);

	for (char **line = lines; *line; line++) {
		size_t length = strcspn(*line, ":, ");
		g_autofree char *package = g_strndup(*line, length);
		const char *file = strstr(*line, ": /");

		/* A sentence tells of a diversion. */
		if (!file || (*line)[length] == ' ')
			continue;
		for (size_t i = 0; i < paths->len; i++)
			if (!strcmp(unmerged(file + 2),
				    unmerged(paths->pdata[i])))
				g_hash_table_insert(packages, paths->pdata[i],
						    debug_package(package));
	}
	return packages;
}
