// SPDX-License-Identifier: GPL-2.0
#include "base/jit_name.h"

#include <string.h>

/* Interpreted, baseline, Maglev and TurboFan. A quote follows for specialised code. */
#define V8_TIERS "~^+*"

static const char *skip_v8_tag(const char *symbol)
{
	static const char *const tags[] = {
		"JS:",	 "LazyCompile:", "Function:", "InterpretedFunction:",
		"Eval:", "Script:",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(tags); i++)
		if (g_str_has_prefix(symbol, tags[i]))
			return symbol + strlen(tags[i]);
	return NULL;
}

/* Cuts ":NUMBER" off the end of @text, and returns the number or 0. */
static uint32_t take_number(char *text)
{
	char *colon = strrchr(text, ':');
	guint64 number;

	if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT32_MAX,
						  &number, NULL))
		return 0;
	*colon = '\0';
	return number;
}

/* Both may hold spaces, as in "get size /my app/a.js". */
static char *find_gap(char *text)
{
	return strstr(text, " file://")	  ?:
		       strstr(text, " /") ?:
					    strrchr(text, ' ');
}

/* "JS:*NAME SCRIPT:LINE:COLUMN", where older versions have no column. */
static bool parse_v8(struct jit_name *name, const char *symbol)
{
	const char *rest = skip_v8_tag(symbol);
	g_autofree char *text = NULL;
	char *gap;

	if (!rest)
		return false;
	if (*rest && strchr(V8_TIERS, *rest)) {
		if (*rest != '^')
			name->tier = *rest == '~' ? JIT_TIER_INTERPRETED :
						    JIT_TIER_OPTIMIZED;
		rest += 1 + (rest[1] == '\'');
	}
	text = g_strdup(rest);
	name->column = take_number(text);
	name->line = take_number(text);
	if (!name->line) {
		name->line = name->column;
		name->column = 0;
	}
	gap = name->line ? find_gap(text) : NULL;
	if (gap) {
		*gap = '\0';
		name->script = gap[1] ? g_strdup(gap + 1) : NULL;
	}
	if (*text) {
		name->function = g_steal_pointer(&text);
	} else if (name->script) {
		g_autofree char *file = g_path_get_basename(name->script);

		name->function =
			g_strdup_printf("(anonymous %s:%u)", file, name->line);
	} else {
		name->function = g_strdup("(anonymous)");
	}
	return true;
}

/* "TYPE CLASS.METHOD(TYPE, TYPE)" */
static bool parse_hotspot(struct jit_name *name, const char *symbol)
{
	const char *gap = symbol + strcspn(symbol, " (:"), *open;

	if (gap == symbol || *gap != ' ' || !g_str_has_suffix(gap, ")"))
		return false;
	open = gap + 1 + strcspn(gap + 1, " (:");
	if (*open != '(' || !memchr(gap, '.', open - gap))
		return false;
	name->function = g_strndup(gap + 1, open - gap - 1);
	name->parameters = g_strdup(open);
	return true;
}

void jit_name_parse(struct jit_name *name, const char *symbol)
{
	*name = (struct jit_name){};
	if (!parse_v8(name, symbol) && !parse_hotspot(name, symbol))
		name->function = g_strdup(symbol);
}

void jit_name_clear(struct jit_name *name)
{
	g_free(name->function);
	g_free(name->parameters);
	g_free(name->script);
}

char *jit_name_path(const char *script)
{
	char *path = g_str_has_prefix(script, "file:///") ?
			     g_uri_unescape_string(script + strlen("file://"),
						   NULL) :
			     NULL;

	return path ?: g_strdup(script);
}
