// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/ksyms.h"

#include "base/sort.h"

struct ksyms {
	GArray *list; /* struct ksym, by address */
	GHashTable *functions; /* by name: a GSList of those in @list */
};

static bool is_code(Elf *elf, const GElf_Sym *symbol)
{
	GElf_Shdr header;

	return gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &header) &&
	       header.sh_flags & SHF_EXECINSTR;
}

static void read_symbols(GArray *list, Elf *elf)
{
	struct symtab symtab = symtab_of(elf, SHT_SYMTAB);
	GElf_Ehdr header;
	GElf_Sym raw;

	if (!gelf_getehdr(elf, &header))
		return;
	for (int i = 0; gelf_getsym(symtab.symbols, i, &raw); i++) {
		struct ksym symbol = {
			.address = raw.st_value,
			.size = raw.st_size,
			.name = symtab_name(&symtab, &raw),
			.type = GELF_ST_TYPE(raw.st_info),
			.code = is_code(elf, &raw),
		};

		/* Arm marks code and data with $x and $d. */
		if (raw.st_shndx == SHN_UNDEF ||
		    raw.st_shndx >= SHN_LORESERVE || symbol.type > STT_FUNC ||
		    !*symbol.name || *symbol.name == '$')
			continue;
		if (header.e_type == ET_REL)
			symbol.address =
				ksyms_address(raw.st_shndx, raw.st_value);
		g_array_append_val(list, symbol);
	}
	sort_by_key(list);
}

struct ksyms *ksyms_create(Elf *elf)
{
	struct ksyms *ksyms = g_new(struct ksyms, 1);

	ksyms->list = g_array_new(false, false, sizeof(struct ksym));
	ksyms->functions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL,
						 (GDestroyNotify)g_slist_free);
	read_symbols(ksyms->list, elf);
	for_each_item(struct ksym, symbol, ksyms->list) {
		GSList *namesakes =
			g_hash_table_lookup(ksyms->functions, symbol->name);

		if (!symbol->code)
			continue;
		g_hash_table_steal(ksyms->functions, symbol->name);
		g_hash_table_insert(ksyms->functions, (char *)symbol->name,
				    g_slist_prepend(namesakes, symbol));
	}
	return ksyms;
}

void ksyms_destroy(struct ksyms *ksyms)
{
	if (!ksyms)
		return;
	g_hash_table_unref(ksyms->functions);
	g_array_unref(ksyms->list);
	g_free(ksyms);
}

/* How far it is to the next symbol, or with @function to the next function. */
static uint64_t gap_after(const struct ksyms *ksyms, const struct ksym *symbol,
			  bool function)
{
	const struct ksym *all = (struct ksym *)ksyms->list->data;

	for (size_t i = array_rank(ksyms->list, symbol->address);
	     i < ksyms->list->len; i++)
		if (!function || all[i].type == STT_FUNC)
			return all[i].address - symbol->address;
	return UINT64_MAX;
}

/* The kernel gives the symbol's own size, or the gap to the next that it kept. */
static bool fits(const struct ksyms *ksyms, const struct ksym *symbol,
		 uint32_t size)
{
	return size >= MIN(symbol->size, gap_after(ksyms, symbol, false)) &&
	       size <= MAX(symbol->size, gap_after(ksyms, symbol, true));
}

const struct ksym *ksyms_find(const struct ksyms *ksyms, const char *name,
			      uint32_t size, GError **error)
{
	GSList *namesakes = g_hash_table_lookup(ksyms->functions, name);
	const struct ksym *found = NULL;
	size_t fitting = 0;

	if (!namesakes) {
		fail(error, "the file has no symbol for this function");
		return NULL;
	}
	if (!namesakes->next)
		return namesakes->data;

	for (GSList *each = namesakes; each; each = each->next) {
		if (fits(ksyms, each->data, size)) {
			found = each->data;
			fitting++;
		}
	}
	if (fitting == 1)
		return found;
	fail(error,
	     "%u functions have this name, and their sizes do not tell which ran",
	     g_slist_length(namesakes));
	return NULL;
}

const struct ksym *ksyms_find_ranked(const struct ksyms *ksyms,
				     const char *name, uint32_t size,
				     uint32_t namesakes, uint32_t rank)
{
	const struct ksym *found = ksyms_find(ksyms, name, size, NULL);
	GSList *last_first = g_hash_table_lookup(ksyms->functions, name);

	if (found || !last_first || rank > namesakes ||
	    g_slist_length(last_first) - 1 != namesakes)
		return found;
	found = g_slist_nth_data(last_first, namesakes - rank);
	return fits(ksyms, found, size) ? found : NULL;
}

const struct ksym *ksyms_at(const struct ksyms *ksyms, uint64_t address)
{
	const struct ksym *all = (struct ksym *)ksyms->list->data;
	const struct ksym *label = NULL;

	/* Labels have no size, and may lie within a function. */
	for (size_t i = array_rank(ksyms->list, address); i--;) {
		if (all[i].size)
			return address - all[i].address < all[i].size ?
				       &all[i] :
				       label;
		if (all[i].address == address)
			label = &all[i];
	}
	return label;
}
