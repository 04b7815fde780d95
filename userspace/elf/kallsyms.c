// SPDX-License-Identifier: GPL-2.0
#include "elf/kallsyms.h"

#include <stdio.h>

#include "elf/sort.h"

/* "ADDRESS TYPE NAME", and perhaps a tab and "[MODULE]". */
static void add_line(struct kallsyms *kallsyms, char *line)
{
	struct kallsym symbol = { .address = strtoull(line, &line, 16),
				  .module = "" };

	if (line[0] != ' ' || !line[1] || line[2] != ' ')
		return;
	symbol.type = line[1];
	line += 3;
	symbol.name =
		g_string_chunk_insert(kallsyms->strings, strsep(&line, "\t\n"));
	if (line && *line++ == '[')
		symbol.module = g_string_chunk_insert_const(kallsyms->strings,
							    strsep(&line, "]"));
	if (symbol.address)
		g_array_append_val(kallsyms->list, symbol);
}

struct kallsyms *kallsyms_read(const char *path, GError **error)
{
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	struct kallsyms *kallsyms;
	size_t size = 0;

	if (!file) {
		fail_errno(error, "cannot read %s", path);
		return NULL;
	}
	kallsyms = g_new(struct kallsyms, 1);
	kallsyms->list = g_array_new(false, false, sizeof(struct kallsym));
	kallsyms->strings = g_string_chunk_new(1 << 16);
	while (getline(&line, &size, file) > 0)
		add_line(kallsyms, line);
	fclose(file);
	sort_by_key(kallsyms->list);
	if (kallsyms->list->len)
		return kallsyms;

	fail(error,
	     "%s shows no addresses; run as root, with the sysctl kernel.kptr_restrict below 2",
	     path);
	kallsyms_destroy(kallsyms);
	return NULL;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	g_array_unref(kallsyms->list);
	g_string_chunk_free(kallsyms->strings);
	g_free(kallsyms);
}

const struct kallsym *kallsyms_find(const struct kallsyms *kallsyms,
				    const char *name)
{
	const struct kallsym *all = (struct kallsym *)kallsyms->list->data;

	for (guint i = 0; i < kallsyms->list->len; i++)
		if (!*all[i].module && !strcmp(all[i].name, name))
			return &all[i];
	return NULL;
}

const struct kallsym *kallsyms_at(const struct kallsyms *kallsyms,
				  uint64_t address)
{
	size_t rank = array_rank(kallsyms->list, address);

	return rank ? &g_array_index(kallsyms->list, struct kallsym, rank - 1) :
		      NULL;
}
