// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/entries.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>

#include "base/sort.h"
#include "debuginfo/search.h"
#include "digest/golang.h"

static void add(struct entries *entries, const char *name, size_t length,
		uint64_t address, enum entry_kind kind)
{
	const struct code *code = image_code_at(entries->image, address);
	struct entry entry = { .kind = kind };

	if (!length || (!code && kind != ENTRY_IMPORTED))
		return;
	if (code)
		entry.offset = code->offset + (address - code->start);
	entry.name = g_string_chunk_insert_len(entries->names, name, length);
	g_array_append_val(entries->list, entry);
}

/* A bare label may mark data among the code, which a breakpoint would spoil. */
static void add_symbols(struct entries *entries, struct symtab symtab)
{
	GElf_Sym raw;

	for (int i = 0; gelf_getsym(symtab.symbols, i, &raw); i++) {
		const char *name = symtab_name(&symtab, &raw);
		uint8_t type = GELF_ST_TYPE(raw.st_info);
		enum entry_kind kind = type == STT_FUNC ? ENTRY_FUNCTION :
							  ENTRY_INDIRECT;

		if (type == STT_FUNC || type == STT_GNU_IFUNC)
			add(entries, name, strcspn(name, "@"), raw.st_value,
			    raw.st_shndx == SHN_UNDEF ? ENTRY_IMPORTED : kind);
	}
}

static void add_mini(struct entries *entries)
{
	g_autofree char *bytes = NULL;
	Elf *elf = symtab_open_mini(entries->image, &bytes);

	if (elf)
		add_symbols(entries, symtab_of(elf, SHT_SYMTAB));
	elf_end(elf);
}

static void add_golang(struct entries *entries)
{
	struct golang golang;

	golang_init(&golang, entries->image);
	for_each_item(const struct golang_function, function,
		      golang.functions) {
		const char *name =
			(const char *)golang.names.at + function->name;

		add(entries, name, strlen(name), function->start,
		    ENTRY_FUNCTION);
		entries->has_symtab = true;
	}
	golang_deinit(&golang);
}

void entries_init(struct entries *entries, const struct image *image)
{
	struct symtab full = symtab_of(image->elf, SHT_SYMTAB);

	*entries = (struct entries){
		.list = g_array_new(false, false, sizeof(struct entry)),
		.names = g_string_chunk_new(1 << 16),
		.image = image,
		.has_symtab = full.symbols,
	};
	add_symbols(entries, symtab_dynamic(image));
	if (full.symbols) {
		add_symbols(entries, full);
	} else {
		add_mini(entries);
		add_golang(entries);
	}
}

void entries_deinit(struct entries *entries)
{
	g_array_unref(entries->list);
	g_string_chunk_free(entries->names);
}

static bool take(const struct candidate *candidate, void *entries,
		 GError **error)
{
	if (!contents_check(candidate, CONTENTS_SYMBOLS, error))
		return false;
	add_symbols(entries, symtab_of(candidate->elf, SHT_SYMTAB));
	return true;
}

bool entries_add_debug(struct entries *entries, int fd, const char *path)
{
	struct search_spec spec = { .take = take };
	struct recorded_file file = { .path = path, .offline = true };
	const void *id = NULL;
	ssize_t id_size = dwelf_elf_gnu_build_id(entries->image->elf, &id);
	struct stat status;

	if (fstat(fd, &status))
		return false;
	file.build_id = id;
	file.build_id_size = MAX(id_size, 0);
	file.size = status.st_size;
	file.mtime_sec = status.st_mtim.tv_sec;
	file.mtime_nsec = status.st_mtim.tv_nsec;
	if (!search_build(&file, NULL, &spec, entries, NULL))
		return false;
	entries->has_symtab = true;
	return true;
}
