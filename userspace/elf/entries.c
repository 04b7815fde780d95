// SPDX-License-Identifier: GPL-2.0
#include "elf/entries.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "elf/golang.h"
#include "elf/survey.h"
#include "elf/symtab.h"

struct reader {
	struct entries *entries;
	const struct image *image;
};

static void add(const struct reader *reader, const char *name, size_t length,
		uint64_t address, enum entry_kind kind)
{
	const struct code *code = image_code_at(reader->image, address);
	struct entry entry = { .kind = kind };

	if (!length || (!code && kind != ENTRY_IMPORTED))
		return;
	if (code)
		entry.offset = code->offset + (address - code->start);
	entry.name =
		g_string_chunk_insert_len(reader->entries->names, name, length);
	g_array_append_val(reader->entries->list, entry);
}

/* A bare label may mark data among the code, which a breakpoint would spoil. */
static void add_symbols(const struct reader *reader, struct symtab symtab)
{
	GElf_Sym raw;

	for (int i = 0; gelf_getsym(symtab.symbols, i, &raw); i++) {
		const char *name = symtab_name(&symtab, &raw);
		uint8_t type = GELF_ST_TYPE(raw.st_info);
		enum entry_kind kind = type == STT_FUNC ? ENTRY_FUNCTION :
							  ENTRY_INDIRECT;

		if (type == STT_FUNC || type == STT_GNU_IFUNC)
			add(reader, name, strcspn(name, "@"), raw.st_value,
			    raw.st_shndx == SHN_UNDEF ? ENTRY_IMPORTED : kind);
	}
}

static void add_mini(const struct reader *reader)
{
	g_autofree char *bytes = NULL;
	Elf *elf = symtab_open_mini(reader->image, &bytes);

	if (elf)
		add_symbols(reader, symtab_of(elf, SHT_SYMTAB));
	elf_end(elf);
}

static void add_golang(const struct reader *reader)
{
	struct golang golang;

	golang_init(&golang, reader->image);
	for (size_t i = 0; i < golang.functions->len; i++) {
		const struct golang_function *function = &g_array_index(
			golang.functions, struct golang_function, i);
		const char *name =
			(const char *)golang.names.at + function->name;

		add(reader, name, strlen(name), function->start,
		    ENTRY_FUNCTION);
		reader->entries->has_symtab = true;
	}
	golang_deinit(&golang);
}

void entries_init(struct entries *entries, const struct image *image)
{
	struct reader reader = { entries, image };
	struct symtab full = symtab_full(image);

	*entries = (struct entries){
		.list = g_array_new(false, false, sizeof(struct entry)),
		.names = g_string_chunk_new(1 << 16),
		.has_symtab = full.symbols,
	};
	add_symbols(&reader, symtab_dynamic(image));
	if (full.symbols) {
		add_symbols(&reader, full);
	} else {
		add_mini(&reader);
		add_golang(&reader);
	}
}

void entries_deinit(struct entries *entries)
{
	g_array_unref(entries->list);
	g_string_chunk_free(entries->names);
}

static bool take(const struct candidate *candidate, void *reader,
		 GError **error)
{
	if (!survey_check(candidate, SURVEY_SYMBOLS, error))
		return false;
	add_symbols(reader, symtab_of(candidate->elf, SHT_SYMTAB));
	elf_end(candidate->elf);
	close(candidate->fd);
	return true;
}

bool entries_add_debug(struct entries *entries, const struct image *image,
		       int fd, const char *path)
{
	struct quest quest = { .take = take };
	struct recorded_file file = { .path = path, .offline = true };
	struct reader reader = { entries, image };
	const void *id = NULL;
	ssize_t id_size = dwelf_elf_gnu_build_id(image->elf, &id);
	struct stat status;

	if (fstat(fd, &status))
		return false;
	file.build_id = id;
	file.build_id_size = MAX(id_size, 0);
	file.size = status.st_size;
	file.mtime_sec = status.st_mtim.tv_sec;
	file.mtime_nsec = status.st_mtim.tv_nsec;
	if (!search_build(&file, NULL, &quest, &reader, NULL))
		return false;
	entries->has_symtab = true;
	return true;
}
