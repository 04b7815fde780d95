// SPDX-License-Identifier: GPL-2.0
/*
 * A package's index gives each unit a slice of each section. libdw is shown one
 * unit at a time, as an ELF file in memory whose section headers cover just those
 * slices. The headers of all units come first in one buffer, so they share the
 * bytes that follow.
 */
#include "debuginfo/debuginfo.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

#include "elf/image.h"

enum {
	INFO,
	ABBREV,
	STR_OFFSETS,
	RNGLISTS,
	STR,
	/* These two stay in the binary, where the skeleton says where to start. */
	ADDR,
	RANGES,
	NR_SECTIONS,
};

#define NAME_SIZE 24

static const struct {
	char name[NAME_SIZE];
	uint32_t column; /* DW_SECT_*, if the index slices it */
} sections[NR_SECTIONS] = {
	[INFO] = { ".debug_info", 1 },
	[ABBREV] = { ".debug_abbrev", 3 },
	[STR_OFFSETS] = { ".debug_str_offsets", 6 },
	[RNGLISTS] = { ".debug_rnglists", 8 },
	[STR] = { ".debug_str", 0 },
	[ADDR] = { ".debug_addr", 0 },
	[RANGES] = { ".debug_ranges", 0 },
};

/* The null section and that of the names come before the others. */
#define FIRST_SECTION 2

struct unit_headers {
	Elf64_Ehdr file;
	Elf64_Shdr sections[FIRST_SECTION + NR_SECTIONS];
	char names[FIRST_SECTION + NR_SECTIONS][NAME_SIZE];
};

struct slice {
	uint64_t offset;
	uint64_t size;
};

/* .debug_cu_index, as in section 7.3.5 of DWARF 5. */
struct index {
	GBytes *bytes;
	uint32_t nr_columns;
	uint32_t nr_units;
	uint32_t nr_slots;
	struct cursor ids, rows, columns, offsets, sizes;
};

struct dwp {
	char *path;
	struct index index;
	uint8_t *buffer;
	size_t size;
	struct slice whole[NR_SECTIONS]; /* in @buffer */
	Elf **elves; /* by unit, once it is wanted */
	Dwarf **dwarves;
};

static struct cursor section_bytes(Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section =
		image_section(&(struct image){ .elf = elf }, name, &header);

	if (section && header.sh_flags & SHF_COMPRESSED &&
	    elf_compress(section, 0, 0) < 0)
		section = NULL;
	return image_cursor(elf_getdata(section, NULL));
}

static struct cursor take_array(struct cursor *c, uint64_t count, size_t size)
{
	return cursor_slice(c, count <= UINT64_MAX / size ? count * size :
							    UINT64_MAX);
}

static uint64_t item(struct cursor array, uint64_t index, size_t size)
{
	cursor_take(&array, index * size);
	return cursor_uint(&array, size);
}

static bool index_init(struct index *index, Elf *elf)
{
	struct cursor c = section_bytes(elf, ".debug_cu_index");
	uint64_t cells;
	uint32_t version;

	index->bytes = g_bytes_new(c.at, cursor_left(&c));
	c = cursor_over(g_bytes_get_data(index->bytes, NULL), cursor_left(&c));
	version = cursor_uint(&c, 4);
	index->nr_columns = cursor_uint(&c, 4);
	index->nr_units = cursor_uint(&c, 4);
	index->nr_slots = cursor_uint(&c, 4);
	cells = (uint64_t)index->nr_units * index->nr_columns;
	index->ids = take_array(&c, index->nr_slots, 8);
	index->rows = take_array(&c, index->nr_slots, 4);
	index->columns = take_array(&c, index->nr_columns, 4);
	index->offsets = take_array(&c, cells, 4);
	index->sizes = take_array(&c, cells, 4);
	/* 2 is GNU's extension of DWARF 4. */
	return !c.bad && cells && (version == 2 || version == 5);
}

static uint64_t id_of(Dwarf_CU *cu)
{
	uint64_t id = 0;

	dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

/* The unit's number, from 1; or 0. The table is open-addressed. */
static uint32_t index_find(const struct index *index, uint64_t id)
{
	uint32_t mask = index->nr_slots - 1, slot = id & mask;

	for (uint32_t i = 0; i < index->nr_slots; i++) {
		uint32_t row = item(index->rows, slot, 4);

		if (!row || item(index->ids, slot, 8) == id)
			return row <= index->nr_units ? row : 0;
		slot = (slot + ((id >> 32 & mask) | 1)) & mask;
	}
	return 0;
}

static struct slice index_slice(const struct index *index, uint32_t unit,
				uint32_t column)
{
	uint64_t first = (uint64_t)unit * index->nr_columns;

	for (uint32_t i = 0; i < index->nr_columns; i++)
		if (item(index->columns, i, 4) == column)
			return (struct slice){
				item(index->offsets, first + i, 4),
				item(index->sizes, first + i, 4)
			};
	return (struct slice){};
}

static bool read_sections(struct dwp *dwp, Elf *package, Elf *binary)
{
	struct cursor bytes[NR_SECTIONS];

	dwp->size = dwp->index.nr_units * sizeof(struct unit_headers);
	for (int i = 0; i < NR_SECTIONS; i++) {
		g_autofree char *name =
			g_strconcat(sections[i].name, ".dwo", NULL);

		bytes[i] = i < ADDR ? section_bytes(package, name) :
				      section_bytes(binary, sections[i].name);
		dwp->whole[i] =
			(struct slice){ dwp->size, cursor_left(&bytes[i]) };
		dwp->size += dwp->whole[i].size;
	}
	dwp->buffer = g_try_malloc0(dwp->size);
	for (int i = 0; dwp->buffer && i < NR_SECTIONS; i++)
		if (dwp->whole[i].size)
			memcpy(dwp->buffer + dwp->whole[i].offset, bytes[i].at,
			       dwp->whole[i].size);
	return dwp->buffer;
}

struct dwp *dwp_open(const char *path, Dwarf_Die *skeleton)
{
	struct dwp *dwp;
	Elf *elf;
	int fd;

	/* Merely opening a device can have effects. */
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return NULL;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	elf = elf_begin(fd, ELF_C_READ, NULL);
	dwp = g_new0(struct dwp, 1);
	if (index_init(&dwp->index, elf) &&
	    index_find(&dwp->index, id_of(skeleton->cu)) &&
	    read_sections(dwp, elf,
			  dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu)))) {
		dwp->path = g_strdup(path);
		dwp->elves = g_new0(Elf *, dwp->index.nr_units);
		dwp->dwarves = g_new0(Dwarf *, dwp->index.nr_units);
	} else {
		g_clear_pointer(&dwp, dwp_close);
	}
	elf_end(elf);
	close(fd);
	return dwp;
}

void dwp_close(struct dwp *dwp)
{
	if (!dwp)
		return;
	for (uint32_t i = 0; dwp->elves && i < dwp->index.nr_units; i++) {
		dwarf_end(dwp->dwarves[i]);
		elf_end(dwp->elves[i]);
	}
	g_free(dwp->dwarves);
	g_free(dwp->elves);
	g_free(dwp->buffer);
	g_bytes_unref(dwp->index.bytes);
	g_free(dwp->path);
	g_free(dwp);
}

const char *dwp_path(const struct dwp *dwp)
{
	return dwp->path;
}

static uint64_t offset_in(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;

	dwarf_formudata(dwarf_attr(die, name, &attribute), &offset);
	return offset;
}

/* The part of @section that is @unit's, by its place in the buffer. */
static struct slice slice_of(const struct dwp *dwp, uint32_t unit, int section,
			     Dwarf_Die *skeleton)
{
	struct slice whole = dwp->whole[section], part = { 0, whole.size };

	if (sections[section].column)
		part = index_slice(&dwp->index, unit, sections[section].column);
	else if (section == ADDR)
		part.offset = offset_in(skeleton, DW_AT_addr_base) ?:
				      offset_in(skeleton, DW_AT_GNU_addr_base);
	else if (section == RANGES)
		part.offset = offset_in(skeleton, DW_AT_GNU_ranges_base);
	part.offset = MIN(part.offset, whole.size);
	return (struct slice){ whole.offset + part.offset,
			       MIN(part.size, whole.size - part.offset) };
}

static Elf *make_elf(struct dwp *dwp, uint32_t unit, Dwarf_Die *skeleton)
{
	struct unit_headers *headers =
		(struct unit_headers *)dwp->buffer + unit;
	size_t start = unit * sizeof(*headers);

	headers->file = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			     ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_REL,
		.e_version = EV_CURRENT,
		.e_ehsize = sizeof(headers->file),
		.e_shoff = offsetof(struct unit_headers, sections),
		.e_shentsize = sizeof(headers->sections[0]),
		.e_shnum = G_N_ELEMENTS(headers->sections),
		.e_shstrndx = 1,
	};
	headers->sections[1] = (Elf64_Shdr){
		.sh_type = SHT_STRTAB,
		.sh_offset = offsetof(struct unit_headers, names),
		.sh_size = sizeof(headers->names),
	};
	for (int i = 0; i < NR_SECTIONS; i++) {
		struct slice slice = slice_of(dwp, unit, i, skeleton);
		int index = FIRST_SECTION + i;

		g_snprintf(headers->names[index], NAME_SIZE, "%s.dwo",
			   sections[i].name);
		headers->sections[index] = (Elf64_Shdr){
			.sh_name = index * NAME_SIZE,
			.sh_type = SHT_PROGBITS,
			.sh_offset = slice.offset - start,
			.sh_size = slice.size,
		};
	}
	return elf_memory((char *)headers, dwp->size - start);
}

bool dwp_find(struct dwp *dwp, Dwarf_Die *skeleton, Dwarf_Die *split)
{
	uint64_t id = id_of(skeleton->cu);
	uint32_t unit = index_find(&dwp->index, id);
	Dwarf_CU *cu;

	if (!unit--)
		return false;
	if (!dwp->elves[unit]) {
		dwp->elves[unit] = make_elf(dwp, unit, skeleton);
		if (dwp->elves[unit])
			dwp->dwarves[unit] = dwarf_begin_elf(
				dwp->elves[unit], DWARF_C_READ, NULL);
	}
	/* The index's offsets wrap at 4 GiB, so the unit's own ID is checked. */
	return !dwarf_get_units(dwp->dwarves[unit], NULL, &cu, NULL, NULL,
				split, NULL) &&
	       id_of(cu) == id;
}
