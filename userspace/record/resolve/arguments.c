// SPDX-License-Identifier: GPL-2.0
/*
 * A command line can hold passwords and tokens, and a profile gets passed around. So by
 * default it keeps one word: the last component of a path with a well-known suffix.
 */
#include "record/resolve/tasks.h"

#define MAX_NAME 64
#define COMM_LENGTH 15

/* Sources, scripts and data. Headers and objects are left out: they come first, and say less. */
static const char *const suffixes[] = {
	"c",   "cc",   "cpp", "cxx",  "C",     "S",    "f",	 "f90", "cu",
	"go",  "rs",   "zig", "hs",   "ml",    "java", "kt",	 "jar", "scala",
	"py",  "pl",   "rb",  "sh",   "bash",  "awk",  "lua",	 "tcl", "php",
	"js",  "mjs",  "cjs", "ts",   "R",     "jl",   "sql",	 "mk",	"cmake",
	"y",   "l",    "m4",  "tex",  "proto", "txt",  "csv",	 "tsv", "json",
	"xml", "yaml", "yml", "toml", "log",   "db",   "sqlite", "tar", "gz",
	"xz",  "bz2",  "zst", "zip",  "png",   "jpg",  "mp4",	 "pdf", NULL,
};

/* No URL, assignment, address or shell command is made of these alone. */
static bool is_plain(const char *word)
{
	for (const char *c = word; *c; c++)
		if (!g_ascii_isalnum(*c) && !strchr("._+-/", *c) &&
		    !(*c & 0x80))
			return false;
	return *word != '-';
}

/* Whether the word after @option is no input. */
static bool takes_other_value(const char *option)
{
	return *option == '-' &&
	       (!strcmp(option, "-o") || !strcmp(option, "-p") ||
		strcasestr(option, "pass") || strcasestr(option, "secret") ||
		strcasestr(option, "token") || strcasestr(option, "key"));
}

static const char *file_name(const char *word)
{
	const char *name = basename(word), *dot = strrchr(name, '.');

	return is_plain(word) && dot && dot > name &&
			       strlen(name) <= MAX_NAME &&
			       g_strv_contains(suffixes, dot + 1) ?
		       name :
		       NULL;
}

char *arguments_to_store(const char *args, size_t length, const char *name,
			 bool whole)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) words = NULL;
	const char *end;

	/* A last word without its NUL has been cut. */
	for (; (end = memchr(args, 0, length)); args = end + 1) {
		g_strv_builder_add(builder, args);
		length -= end + 1 - args;
	}
	if (whole && length) {
		g_autofree char *cut =
			g_strdup_printf("%.*s...", (int)length, args);

		g_strv_builder_add(builder, cut);
	}
	words = g_strv_builder_end(builder);
	if (whole && *words)
		return g_strchomp(g_strjoinv(" ", words + 1));
	for (size_t i = 1; *words && words[i]; i++) {
		const char *file = file_name(words[i]);

		/* A script that runs by its first line gives the process its name. */
		if (file && !takes_other_value(words[i - 1]) &&
		    strncmp(file, name, COMM_LENGTH))
			return g_strdup(file);
	}
	return g_strdup("");
}
