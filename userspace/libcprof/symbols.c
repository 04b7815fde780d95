// SPDX-License-Identifier: GPL-2.0
/* libelf is no option here: it allocates, and the program may have its own. */
#include "libcprof/symbols.h"

#include <string.h>
#include <unistd.h>

typedef ElfW(Shdr) section_t;
typedef ElfW(Sym) symbol_t;

struct file {
	int fd;
	uint64_t size;
	section_t *sections;
	size_t nr_sections;
};

/* With a NUL after it, in @size + 1 bytes; or NULL. */
static void *read_part(const struct file *file, uint64_t offset, uint64_t size)
{
	void *part = size <= file->size ? cprof_allocate(size + 1) : NULL;

	if (!part || pread(file->fd, part, size, offset) == (ssize_t)size)
		return part;
	cprof_free(part, size + 1);
	return NULL;
}

static const symbol_t *symbol_of(const struct symbols *symbols,
				 const struct map_entry *entry)
{
	return &symbols->tables[entry->extra].symbols[entry->value];
}

static const char *name_of(const struct symbols *symbols,
			   const struct map_entry *entry)
{
	return symbols->tables[entry->extra].strings +
	       symbol_of(symbols, entry)->st_name;
}

/* Among aliases, the one that a programmer would have written is lowest. */
static size_t obscurity(const struct symbols *symbols,
			const struct map_entry *entry)
{
	const char *name = name_of(symbols, entry);

	return 2 * strspn(name, "_") +
	       (ELF64_ST_BIND(symbol_of(symbols, entry)->st_info) == STB_LOCAL);
}

/* An undefined symbol with a value is a PLT entry that stands for a function. */
static void index_symbol(struct symbols *symbols, struct map_entry entry)
{
	const symbol_t *symbol = symbol_of(symbols, &entry);
	const struct map_entry *known;

	entry.key = symbol->st_value;
	if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || !entry.key)
		return;
	known = map_find(&symbols->by_address, entry.key, 0);
	if (!known || obscurity(symbols, &entry) < obscurity(symbols, known))
		cprof_map_put(&symbols->by_address, entry);
}

static bool read_table(struct symbols *symbols, const struct file *file,
		       const section_t *section)
{
	struct map_entry entry = { .extra = section->sh_type == SHT_SYMTAB };
	struct symbol_table *table = &symbols->tables[entry.extra];
	const section_t *strings;

	if (table->symbols || section->sh_link >= file->nr_sections)
		return false;
	strings = &file->sections[section->sh_link];
	table->symbols = read_part(file, section->sh_offset, section->sh_size);
	table->strings = read_part(file, strings->sh_offset, strings->sh_size);
	if (!table->symbols || !table->strings)
		return false;
	for (; entry.value < section->sh_size / sizeof(symbol_t); entry.value++)
		if (table->symbols[entry.value].st_name < strings->sh_size)
			index_symbol(symbols, entry);
	return true;
}

/* Linkers give the build ID a section of its own. */
static void read_build_id(const struct file *file, const section_t *section,
			  struct cprof_object *object)
{
	struct {
		ElfW(Nhdr) header;
		char owner[sizeof(ELF_NOTE_GNU)];
		uint8_t id[CPROF_MAX_BUILD_ID];
	} note = {};

	if (pread(file->fd, &note, sizeof(note), section->sh_offset) <= 0 ||
	    note.header.n_type != NT_GNU_BUILD_ID ||
	    memcmp(note.owner, ELF_NOTE_GNU, sizeof(note.owner)) ||
	    note.header.n_descsz > sizeof(note.id))
		return;
	object->build_id_size = note.header.n_descsz;
	memcpy(object->build_id, note.id, object->build_id_size);
}

void cprof_symbols_read(struct symbols *symbols, int fd,
			struct cprof_object *object)
{
	struct file file = { .fd = fd, .size = object->size };
	ElfW(Ehdr) header;
	size_t size;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    header.e_shentsize != sizeof(section_t))
		return;
	file.nr_sections = header.e_shnum;
	size = file.nr_sections * sizeof(section_t);
	file.sections = read_part(&file, header.e_shoff, size);
	for (size_t i = 0; file.sections && i < file.nr_sections; i++) {
		const section_t *section = &file.sections[i];

		if (section->sh_type == SHT_NOTE)
			read_build_id(&file, section, object);
		else if (section->sh_type == SHT_DYNSYM)
			read_table(symbols, &file, section);
		else if (section->sh_type == SHT_SYMTAB &&
			 read_table(symbols, &file, section))
			object->flags |= CPROF_OBJECT_SYMTAB;
	}
	cprof_free(file.sections, size + 1);
}

const char *cprof_symbols_name(const struct symbols *symbols,
			       struct cprof_function *function)
{
	const struct map_entry *entry =
		map_find(&symbols->by_address, function->address, 0);

	if (!entry)
		return "";
	function->size = symbol_of(symbols, entry)->st_size;
	return name_of(symbols, entry);
}
