// SPDX-License-Identifier: GPL-2.0
#include "elf/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>

/*
 * libiberty refuses C++ symbols over 1,024 bytes, to spare the stack. Real ones
 * are longer, and up to this length they take a small part of it.
 */
#define LONGEST_SYMBOL 8192

/* What the demangler would drop, making two functions look like one. */
static const char *find_suffix(const char *symbol)
{
	static const char *const clones[] = { ".cold", ".constprop.", ".isra.",
					      ".part." };
	const char *suffix = strchrnul(symbol, '@');

	for (size_t i = 0; i < G_N_ELEMENTS(clones); i++) {
		const char *at = strstr(symbol, clones[i]);

		/* Two dots are Rust's "::". */
		if (at && at > symbol && at < suffix && at[-1] != '.')
			suffix = at;
	}
	return suffix;
}

static char *demangle(const char *symbol, int options)
{
	const char *suffix = find_suffix(symbol);
	g_autofree char *stem = g_strndup(symbol, suffix - symbol);
	g_autofree char *plain = NULL;

	if (g_str_has_prefix(stem, "_Z") && strlen(stem) <= LONGEST_SYMBOL)
		options |= DMGL_NO_RECURSE_LIMIT;
	plain = cplus_demangle(stem, options | DMGL_AUTO | DMGL_ANSI);
	return g_strconcat(plain ? plain : stem, suffix, NULL);
}

char *demangle_symbol(const char *symbol)
{
	return demangle(symbol, 0);
}

char *demangle_signature(const char *symbol)
{
	return demangle(symbol, DMGL_PARAMS);
}

char *demangle_overload(const char *symbol)
{
	return demangle(symbol, DMGL_PARAMS | DMGL_RET_DROP);
}

size_t demangle_original_length(const char *name)
{
	static const char *const clones[] = { "cold", "constprop", "isra",
					      "part", "lto_priv",  "llvm" };
	const char *dot = name;

	while (*(dot += strcspn(dot, "."))) {
		size_t length = strcspn(++dot, ".");

		for (size_t i = 0; i < G_N_ELEMENTS(clones); i++)
			if (length == strlen(clones[i]) &&
			    !memcmp(dot, clones[i], length) &&
			    !dot[strspn(dot, G_CSET_a_2_z G_CSET_DIGITS "._")])
				return dot - 1 - name;
	}
	return dot - name;
}
