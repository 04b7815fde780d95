// SPDX-License-Identifier: GPL-2.0
#include "elf/kallsyms.h"

#include <stdio.h>

#include "base/sort.h"
#include "elf/image.h"

#define READ_BYTES 65536

/* For 100,000 lines, strtoull() would cost as much as all the rest. */
static uint64_t take_hex(char **text)
{
	uint64_t value = 0;
	char *at = *text;

	/* A letter has bit 6 set, and its low bits count from 1. */
	for (; g_ascii_isxdigit(*at); at++)
		value = value << 4 | ((*at & 0xf) + (*at >> 6) * 9);
	*text = at;
	return value;
}

/* "ADDRESS TYPE NAME", and perhaps a tab and "[MODULE]". */
static void add_line(struct kallsyms *kallsyms, char *line)
{
	struct kallsym symbol = { .address = take_hex(&line), .module = "" };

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

static struct kallsyms *kallsyms_create(void)
{
	struct kallsyms *kallsyms = g_new(struct kallsyms, 1);

	kallsyms->list = g_array_new(false, false, sizeof(struct kallsym));
	kallsyms->strings = g_string_chunk_new(1 << 16);
	return kallsyms;
}

struct kallsyms *kallsyms_from_elf(Elf *elf)
{
	struct symtab symtab = symtab_of(elf, SHT_SYMTAB);
	struct kallsyms *kallsyms = kallsyms_create();
	GElf_Shdr section;
	GElf_Sym raw;

	for (int i = 0; gelf_getsym(symtab.symbols, i, &raw); i++) {
		const char *name = symtab_name(&symtab, &raw);
		struct kallsym symbol = { raw.st_value, NULL, "", 'd' };

		/* Arm marks code and data with $x and $d. */
		if (!*name || *name == '$' || !raw.st_shndx ||
		    !gelf_getshdr(elf_getscn(elf, raw.st_shndx), &section))
			continue;
		if (section.sh_flags & SHF_EXECINSTR)
			symbol.type = 't';
		symbol.name = g_string_chunk_insert(kallsyms->strings, name);
		g_array_append_val(kallsyms->list, symbol);
	}
	sort_by_key(kallsyms->list);
	if (!kallsyms->list->len)
		g_clear_pointer(&kallsyms, kallsyms_destroy);
	return kallsyms;
}

struct kallsyms *kallsyms_read(const char *path, GError **error)
{
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL, *buffer = g_malloc(READ_BYTES);
	struct kallsyms *kallsyms;
	size_t size = 0;

	if (!file) {
		fail_errno(error, "cannot read %s", path);
		return NULL;
	}
	/* /proc would have it read 1 KiB at a time. */
	setvbuf(file, buffer, _IOFBF, READ_BYTES);
	kallsyms = kallsyms_create();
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
	for_each_item(struct kallsym, symbol, kallsyms->list)
		if (!*symbol->module && !strcmp(symbol->name, name))
			return symbol;
	return NULL;
}

const struct kallsym *kallsyms_at(const struct kallsyms *kallsyms,
				  uint64_t address)
{
	size_t rank = array_rank(kallsyms->list, address);

	return rank ? &g_array_index(kallsyms->list, struct kallsym, rank - 1) :
		      NULL;
}
