// SPDX-License-Identifier: GPL-2.0
/*
 * An entry of __jump_table or __ex_table begins with exactly two 32-bit relative pointers
 * into the code. That pattern identifies entries even if no symbol locates the tables.
 */
#include "record/kcov/blocks.h"

#include <errno.h>

#include "base/text.h"

#define PAGE 4096
/* This many zero words cannot be an entry, so they mark the end of a module's table. */
#define ZERO_WORDS 4

static const char *const tables[] = { "__jump_table", "__ex_table" };

struct scan {
	const struct kcore *kcore;
	uint64_t low, high; /* of the code */
	GArray *edges;
};

static void scan_range(const struct scan *scan, uint64_t at, uint64_t end,
		       bool until_zeros)
{
	int32_t words[PAGE / sizeof(int32_t)];
	unsigned int run = 0, zeros = 0;
	struct edge edge = {};

	for (at &= ~3ULL; at + 4 <= end;) {
		size_t count = MIN(end - at, PAGE - at % PAGE) / 4;

		if (!kcore_read(scan->kcore, at, words, count * 4))
			memset(words, 0, sizeof(words));
		for (size_t i = 0; i < count; i++, at += 4) {
			uint64_t place = at + words[i];

			if (place >= scan->low && place < scan->high) {
				edge = (struct edge){ edge.to, place };
				run++;
			} else {
				if (run == 2)
					g_array_append_val(scan->edges, edge);
				run = 0;
			}
			zeros = words[i] ? 0 : zeros + 1;
			if (until_zeros && zeros == ZERO_WORDS)
				return;
		}
	}
}

static uint64_t address_of(const struct kallsyms *kallsyms, const char *prefix,
			   const char *name)
{
	g_autofree char *whole = g_strconcat(prefix, name, NULL);
	const struct kallsym *symbol = kallsyms_find(kallsyms, whole);

	return symbol ? symbol->address : 0;
}

static void scan_kernel(struct scan *scan, const struct kallsyms *kallsyms)
{
	scan->low = address_of(kallsyms, "", "_stext");
	scan->high = address_of(kallsyms, "", "_etext");
	/* Without CONFIG_KALLSYMS_ALL the tables have no symbols, so search all data. */
	if (!address_of(kallsyms, "__start_", "__ex_table")) {
		scan_range(scan, scan->high,
			   address_of(kallsyms, "", "_sinittext"), false);
		return;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		scan_range(scan, address_of(kallsyms, "__start_", tables[i]),
			   address_of(kallsyms, "__stop_", tables[i]), false);
}

static uint64_t section_address(const char *directory, const char *name)
{
	g_autofree char *text = text_read("%s/%s", directory, name);

	return text ? strtoull(text, NULL, 16) : 0;
}

/* Sysfs gives no sizes, so a section is taken to reach the next. */
static uint64_t section_end(GDir *sections, const char *directory,
			    uint64_t start)
{
	uint64_t end = UINT64_MAX - PAGE;
	const char *name;

	g_dir_rewind(sections);
	while ((name = g_dir_read_name(sections))) {
		uint64_t other = section_address(directory, name);

		if (other > start)
			end = MIN(end, other);
	}
	return end;
}

static void bound_module(struct scan *scan, const struct kallsyms *kallsyms,
			 const char *module)
{
	const struct kallsym *all = (struct kallsym *)kallsyms->list->data;

	for (guint i = 0; i < kallsyms->list->len; i++) {
		if (!kallsym_is_code(&all[i]) || strcmp(all[i].module, module))
			continue;
		scan->low = scan->low ?: all[i].address;
		scan->high = i + 1 < kallsyms->list->len ? all[i + 1].address :
							   UINT64_MAX;
	}
}

static bool scan_module(struct scan *scan, const struct kallsyms *kallsyms,
			const char *module, GError **error)
{
	g_autofree char *directory =
		g_strdup_printf("/sys/module/%s/sections", module);
	g_autoptr(GDir) sections = g_dir_open(directory, 0, NULL);

	if (!sections)
		return fail(error,
			    "cannot read %s: %s; is the module still loaded?",
			    directory, g_strerror(errno));
	bound_module(scan, kallsyms, module);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
		uint64_t start = section_address(directory, tables[i]);

		/* The table itself is no code, whatever the symbols suggest. */
		if (start > scan->low)
			scan->high = MIN(scan->high, start);
		if (start)
			scan_range(scan, start,
				   section_end(sections, directory, start),
				   true);
	}
	return true;
}

GArray *edges_find(const struct kcore *kcore, const struct kallsyms *kallsyms,
		   const char *module, GError **error)
{
	g_autoptr(GArray) edges =
		g_array_new(false, false, sizeof(struct edge));
	struct scan scan = { .kcore = kcore, .edges = edges };

	if (!*module)
		scan_kernel(&scan, kallsyms);
	else if (!scan_module(&scan, kallsyms, module, error))
		return NULL;
	sort_by_key(edges);
	return g_steal_pointer(&edges);
}
