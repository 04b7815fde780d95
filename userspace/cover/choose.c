// SPDX-License-Identifier: GPL-2.0
#include "cover/choose.h"

#include <errno.h>
#include <fnmatch.h>

#include "base/text.h"

#define KERNEL "vmlinux"
#define COLD ".cold"

/*
 * Padding, labels and bounds; trampolines, which the kernel rewrites whatever is
 * there; and thunks, through which the handler of a breakpoint itself returns.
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

struct chooser {
	struct pattern *patterns;
	guint nr_patterns;
	uint64_t text, text_end; /* beyond lies what was freed after booting */
	GHashTable *by_name;
	GPtrArray *families;
};

bool choose_parse(const char *text, GPtrArray *patterns, GError **error)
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

static bool is_code(const struct chooser *chooser, const struct kallsym *symbol)
{
	if (!kallsym_is_code(symbol))
		return false;
	if (*symbol->module)
		return strcmp(symbol->module, "bpf") &&
		       !g_str_has_prefix(symbol->module, "__builtin__");
	return symbol->address >= chooser->text &&
	       symbol->address < chooser->text_end;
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

static bool is_wanted(struct chooser *chooser, const char *module,
		      const char *name)
{
	bool wanted = false;

	for (guint i = 0; i < chooser->nr_patterns; i++) {
		if (matches(&chooser->patterns[i], module, name) &&
		    is_function(name)) {
			chooser->patterns[i].matched = true;
			wanted = true;
		}
	}
	return wanted;
}

static void add_part(struct chooser *chooser, const struct kallsym *symbol,
		     const char *name)
{
	char *key = g_strconcat(symbol->module, ":", name, NULL);
	GPtrArray *family = g_hash_table_lookup(chooser->by_name, key);
	struct part *part = g_new0(struct part, 1);

	if (!family) {
		family = g_ptr_array_new_with_free_func(part_destroy);
		g_ptr_array_add(chooser->families, family);
	}
	g_hash_table_insert(chooser->by_name, key, family);
	part->symbol = symbol;
	part->cold = strcmp(name, symbol->name);
	for (guint i = 0; i < family->len; i++) {
		struct part *other = family->pdata[i];

		if (!strcmp(other->symbol->name, symbol->name))
			part->rank = part->namesakes = ++other->namesakes;
	}
	g_ptr_array_add(family, part);
}

/* Of a function's several names, that which its cold part has is the one to use. */
static void add_aliases(struct chooser *chooser, const struct kallsym *first,
			const struct kallsym *end, GHashTable *with_cold)
{
	const struct kallsym *best = NULL;

	for (const struct kallsym *each = first; each < end; each++)
		if (is_code(chooser, each) &&
		    is_wanted(chooser, each->module, each->name))
			best = best ?: each;
	if (!best)
		return;
	for (const struct kallsym *each = first; each < end; each++)
		if (g_hash_table_contains(with_cold, each->name))
			best = each;
	add_part(chooser, best, best->name);
}

/* The name of the function that a cold part is from, or NULL. */
static char *owner_name(const char *name)
{
	const char *cold = strstr(name, COLD);

	return cold ? g_strndup(name, cold - name) : NULL;
}

static void add_functions(struct chooser *chooser, const struct kallsym *all,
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
			add_aliases(chooser, all, next, with_cold);
	}
}

static void add_cold_parts(struct chooser *chooser, const struct kallsym *each,
			   const struct kallsym *end)
{
	for (; each < end; each++) {
		g_autofree char *name = owner_name(each->name);
		g_autofree char *key = NULL;

		if (!name || !is_code(chooser, each))
			continue;
		key = g_strconcat(each->module, ":", name, NULL);
		if (g_hash_table_contains(chooser->by_name, key))
			add_part(chooser, each, name);
	}
}

static bool has_module(const struct kallsyms *kallsyms, const char *pattern)
{
	const struct kallsym *all = (struct kallsym *)kallsyms->list->data;

	for (guint i = 0; i < kallsyms->list->len; i++)
		if (!fnmatch(pattern, *all[i].module ? all[i].module : KERNEL,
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
	struct chooser chooser = {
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
		chooser.patterns[i] = split_pattern(patterns->pdata[i]);
	add_functions(&chooser, all, all + kallsyms->list->len);
	add_cold_parts(&chooser, all, all + kallsyms->list->len);
	for (guint i = 0; i < patterns->len; i++) {
		if (chooser.families && !chooser.patterns[i].matched) {
			explain(kallsyms, &chooser.patterns[i],
				patterns->pdata[i], error);
			g_clear_pointer(&chooser.families, g_ptr_array_unref);
		}
		g_free(chooser.patterns[i].module);
	}
	g_hash_table_unref(chooser.by_name);
	g_free(chooser.patterns);
	return chooser.families;
}
