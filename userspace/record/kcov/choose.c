// SPDX-License-Identifier: GPL-2.0
#include "record/kcov/plan.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/text.h"
#include "record/kcov/kcov.h"

#define KERNEL "vmlinux"
#define COLD ".cold"

/*
 * Symbols that must not be probed: padding, labels and section bounds; static call
 * trampolines, which the kernel overwrites; and thunks, which the breakpoint handler
 * uses.
 */
static const char *const not_functions[] = {
	"__pfx_*",	   "__cfi_*",	    "[$.]*",
	"_text",	   "_stext",	    "*_text_start",
	"*_text_end",	   "__SCT__*",	    "__x86_indirect_*",
	"*_return_thunk*", "*_untrain_ret", "srso_*safe_ret",
	"__*_thunk_start", "__*_thunk_end",
};

struct pattern {
	char *module; /* NULL for any */
	const char *function;
	bool matched;
};

struct matcher {
	struct pattern *patterns;
	guint nr_patterns;
	uint64_t text, text_end; /* code outside is freed after boot */
	GHashTable *by_name;
	GPtrArray *families;
};

bool kcov_parse(const char *text, GPtrArray *patterns, GError **error)
{
	g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);
	guint before = patterns->len;

	for (char **word = words; *word; word++) {
		const char *colon = strchr(*word, ':');

		if (colon && (colon == *word || !colon[1])) {
			g_autofree char *shown = text_printable(*word);

			return fail(
				error,
				"'%s' lacks a side; write MODULE:PATTERN, as in 'ext4:*'",
				shown);
		}
		if (**word)
			g_ptr_array_add(patterns, g_strdup(*word));
	}
	return patterns->len > before ||
	       fail(error,
		    "--cover names no function; write patterns like 'eventfd_*,ext4:*_write'");
}

/* As modprobe does, this takes a hyphen for an underscore. */
static struct pattern split_pattern(const char *text)
{
	const char *colon = strchr(text, ':');
	char *module;

	if (!colon)
		return (struct pattern){ .function = text };
	module = g_strndup(text, colon - text);
	if (!strchr(module, '['))
		g_strdelimit(module, "-", '_');
	return (struct pattern){ module, .function = colon + 1 };
}

static bool is_code(const struct matcher *matcher, const struct kallsym *symbol)
{
	if (!kallsym_is_code(symbol))
		return false;
	if (*symbol->module)
		return strcmp(symbol->module, "bpf") &&
		       !g_str_has_prefix(symbol->module, "__builtin__");
	return symbol->address >= matcher->text &&
	       symbol->address < matcher->text_end;
}

static bool is_function(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(not_functions); i++)
		if (!fnmatch(not_functions[i], name, 0))
			return false;
	return true;
}

/* "f" also means what the compiler made of it: f.part.0, f.isra.0 and so on. */
static bool matches(const struct pattern *pattern, const char *module,
		    const char *name)
{
	g_autofree char *stem = NULL;

	if (pattern->module &&
	    fnmatch(pattern->module, *module ? module : KERNEL, 0))
		return false;
	if (!fnmatch(pattern->function, name, 0))
		return true;
	if (!strchr(name, '.'))
		return false;
	stem = g_strndup(name, strcspn(name, "."));
	return !fnmatch(pattern->function, stem, 0);
}

static bool is_wanted(struct matcher *matcher, const char *module,
		      const char *name)
{
	bool wanted = false;

	for (guint i = 0; i < matcher->nr_patterns; i++) {
		if (matches(&matcher->patterns[i], module, name) &&
		    is_function(name)) {
			matcher->patterns[i].matched = true;
			wanted = true;
		}
	}
	return wanted;
}

static void add_part(struct matcher *matcher, const struct kallsym *symbol,
		     const char *name)
{
	char *key = g_strconcat(symbol->module, ":", name, NULL);
	GPtrArray *family = g_hash_table_lookup(matcher->by_name, key);
	struct part *part = g_new0(struct part, 1);

	if (!family) {
		family = g_ptr_array_new_with_free_func(part_destroy);
		g_ptr_array_add(matcher->families, family);
	}
	g_hash_table_insert(matcher->by_name, key, family);
	part->symbol = symbol;
	part->cold = strcmp(name, symbol->name);
	for_each_pointer(struct part, other, family)
		if (!strcmp(other->symbol->name, symbol->name))
			part->rank = part->namesakes = ++other->namesakes;
	g_ptr_array_add(family, part);
}

/* Adds one of a function's aliases, preferring the name that its cold part uses. */
static void add_aliases(struct matcher *matcher, const struct kallsym *first,
			const struct kallsym *end, GHashTable *with_cold)
{
	const struct kallsym *best = NULL;

	for (const struct kallsym *each = first; each < end; each++)
		if (is_code(matcher, each) &&
		    is_wanted(matcher, each->module, each->name))
			best = best ?: each;
	if (!best)
		return;
	for (const struct kallsym *each = first; each < end; each++)
		if (g_hash_table_contains(with_cold, each->name))
			best = each;
	add_part(matcher, best, best->name);
}

/* The name of the function that a cold part is from, or NULL. */
static char *owner_name(const char *name)
{
	const char *cold = strstr(name, COLD);

	return cold ? g_strndup(name, cold - name) : NULL;
}

static void add_functions(struct matcher *matcher, const struct kallsym *all,
			  const struct kallsym *end)
{
	g_autoptr(GHashTable) with_cold =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (const struct kallsym *each = all; each < end; each++)
		if (strstr(each->name, COLD))
			g_hash_table_add(with_cold, owner_name(each->name));
	for (const struct kallsym *next = all; all < end; all = next) {
		while (next < end && next->address == all->address)
			next++;
		if (!strstr(next[-1].name, COLD) && !strstr(all->name, COLD))
			add_aliases(matcher, all, next, with_cold);
	}
}

static void add_cold_parts(struct matcher *matcher, const GArray *symbols)
{
	for_each_item(const struct kallsym, each, symbols) {
		g_autofree char *name = owner_name(each->name);
		g_autofree char *key = NULL;

		if (!name || !is_code(matcher, each))
			continue;
		key = g_strconcat(each->module, ":", name, NULL);
		if (g_hash_table_contains(matcher->by_name, key))
			add_part(matcher, each, name);
	}
}

static bool has_module(const struct kallsyms *kallsyms, const char *pattern)
{
	for_each_item(const struct kallsym, symbol, kallsyms->list)
		if (!fnmatch(pattern, *symbol->module ? symbol->module : KERNEL,
			     0))
			return true;
	return false;
}

static void explain(const struct kallsyms *kallsyms,
		    const struct pattern *pattern, const char *text,
		    GError **error)
{
	g_autofree char *shown = text_printable(text);
	const char *remedy =
		"it may be inlined, or in a module that is not loaded; " KALLSYMS_PATH
		" lists the functions";

	if (pattern->module && !has_module(kallsyms, pattern->module))
		remedy =
			"no such module is loaded; load it first or, if it is built in, leave its name out";
	g_set_error(error, SPROF_ERROR, ERANGE,
		    "no kernel function matches '%s': %s", shown, remedy);
}

GPtrArray *choose_families(const struct kallsyms *kallsyms,
			   const GPtrArray *patterns, GError **error)
{
	const struct kallsym *all = (struct kallsym *)kallsyms->list->data;
	const struct kallsym *text = kallsyms_find(kallsyms, "_stext");
	const struct kallsym *text_end = kallsyms_find(kallsyms, "_etext");
	struct matcher matcher = {
		.patterns = g_new(struct pattern, patterns->len),
		.nr_patterns = patterns->len,
		.text = text ? text->address : 0,
		.text_end = text_end ? text_end->address : 0,
		.by_name = g_hash_table_new_full(g_str_hash, g_str_equal,
						 g_free, NULL),
		.families = g_ptr_array_new_with_free_func(
			(GDestroyNotify)g_ptr_array_unref),
	};

	for (guint i = 0; i < patterns->len; i++)
		matcher.patterns[i] = split_pattern(patterns->pdata[i]);
	add_functions(&matcher, all, all + kallsyms->list->len);
	add_cold_parts(&matcher, kallsyms->list);
	for (guint i = 0; i < patterns->len; i++) {
		if (matcher.families && !matcher.patterns[i].matched) {
			explain(kallsyms, &matcher.patterns[i],
				patterns->pdata[i], error);
			g_clear_pointer(&matcher.families, g_ptr_array_unref);
		}
		g_free(matcher.patterns[i].module);
	}
	g_hash_table_unref(matcher.by_name);
	g_free(matcher.patterns);
	return matcher.families;
}
