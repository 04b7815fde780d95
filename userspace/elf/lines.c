// SPDX-License-Identifier: GPL-2.0
/*
 * libdw's own look-ups need .debug_aranges, which clang omits, and walk a whole
 * unit for each address. So units are indexed here by their ranges, and a unit's
 * functions and inlined calls when an address first falls in it.
 */
#include "elf/lines.h"

#include <dwarf.h>
#include <gelf.h>
#include <sys/stat.h>

#include "elf/sort.h"

#define NONE UINT32_MAX
#define MAX_NESTING 1024

/* Addresses that belong to a unit or a scope. Spans may nest. */
struct span {
	uint64_t start;
	uint64_t end;
	uint32_t owner;
	uint32_t outer; /* the span that was open where this one starts */
};

/* A function, or a call that was inlined into @caller. */
struct scope {
	Dwarf_Die die;
	uint32_t caller;
	bool described;
	const char *function;
	int declared;
	struct lines_frame call; /* the file and line only */
};

struct unit {
	Dwarf_Die die; /* for split DWARF the skeleton, which has the lines */
	GArray *scopes; /* NULL until it is indexed */
	GArray *spans;
	/*
	 * Linkers move the lines of discarded functions to address 0, and libdw
	 * sorts them in among the real ones. Lines below this may be theirs.
	 */
	uint64_t discarded_end;
};

struct lines {
	struct debuginfo *info;
	uint64_t code_start;
	GArray *units;
	GArray *spans;
	GHashTable *
		paths; /* from libdw's string, by its address, to a full path */
	GHashTable *split_files;
	GArray *frames;
};

static void add_spans(const struct lines *lines, GArray *spans, Dwarf_Die *die,
		      uint32_t owner, uint64_t *discarded_end)
{
	struct span span = { .owner = owner };
	ptrdiff_t at = 0;
	Dwarf_Addr base;

	while ((at = dwarf_ranges(die, at, &base, &span.start, &span.end)) >
	       0) {
		if (span.start < lines->code_start)
			*discarded_end = MAX(*discarded_end, span.end);
		else if (span.start < span.end)
			g_array_append_val(spans, span);
	}
}

/* The innermost span at @address, of @index and those around it. */
static uint32_t open_span(const struct span *spans, uint32_t index,
			  uint64_t address)
{
	while (index != NONE && spans[index].end <= address)
		index = spans[index].outer;
	return index;
}

/* Callers were added before their callees, and the sort keeps them so. */
static void sort_spans(GArray *list)
{
	struct span *spans = (struct span *)list->data;

	sort_by_key(list);
	for (uint32_t i = 0; i < list->len; i++)
		spans[i].outer = open_span(spans, i - 1, spans[i].start);
}

static uint32_t find_owner(GArray *list, uint64_t address)
{
	const struct span *spans = (struct span *)list->data;
	uint32_t index =
		open_span(spans, array_rank(list, address) - 1, address);

	return index == NONE ? NONE : spans[index].owner;
}

/* False if nothing inside it can hold code. Else *@scope is its children's. */
static bool index_die(const struct lines *lines, struct unit *unit,
		      Dwarf_Die *die, uint32_t *scope)
{
	size_t before = unit->spans->len;
	struct scope new = { .die = *die, .caller = *scope };

	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		new.caller = NONE;
		break;
	case DW_TAG_inlined_subroutine:
		if (*scope == NONE)
			return false;
		break;
	case DW_TAG_enumeration_type:
	case DW_TAG_subroutine_type:
	case DW_TAG_call_site:
	case DW_TAG_GNU_call_site:
		return false;
	default:
		return true;
	}
	add_spans(lines, unit->spans, die, unit->scopes->len,
		  &unit->discarded_end);
	/* An abstract or discarded function may still hold a local class. */
	*scope = NONE;
	if (unit->spans->len > before || new.caller != NONE) {
		*scope = unit->scopes->len;
		g_array_append_val(unit->scopes, new);
	}
	return true;
}

static void index_children(const struct lines *lines, struct unit *unit,
			   Dwarf_Die *parent, uint32_t scope,
			   unsigned int depth)
{
	Dwarf_Die die;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		uint32_t inner = scope;

		if (index_die(lines, unit, &die, &inner))
			index_children(lines, unit, &die, inner, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool would_block(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

/* libdw opens a .dwo file itself, in one of two places, and checks its ID. */
static bool find_split_unit(const struct lines *lines, struct unit *unit,
			    Dwarf_Die *split)
{
	const char *name = string_of(&unit->die, DW_AT_dwo_name) ?:
				   string_of(&unit->die, DW_AT_GNU_dwo_name);
	g_autofree char *folder = NULL, *beside = NULL, *built = NULL;
	const char *path = NULL;

	if (!name)
		return false;
	folder = debuginfo_join(lines->info->folder,
				string_of(&unit->die, DW_AT_comp_dir) ?: ".");
	beside = debuginfo_join(lines->info->folder, name);
	built = debuginfo_join(folder, name);
	if (!would_block(beside) && !would_block(built) &&
	    !dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, split, NULL, NULL,
			   NULL) &&
	    split->addr)
		path = g_file_test(beside, G_FILE_TEST_EXISTS) ? beside : built;
	g_hash_table_insert(lines->split_files, (char *)name, g_strdup(path));
	return path;
}

static void index_unit(const struct lines *lines, struct unit *unit)
{
	Dwarf_Die top;

	unit->scopes = g_array_new(false, false, sizeof(struct scope));
	unit->spans = g_array_new(false, false, sizeof(struct span));
	if (!find_split_unit(lines, unit, &top))
		top = unit->die;
	index_children(lines, unit, &top, NONE, 0);
	sort_spans(unit->spans);
}

static const char *full_path(struct lines *lines, struct unit *unit,
			     const char *name)
{
	const char *folder;
	char *path;

	if (!name || g_path_is_absolute(name))
		return name;
	path = g_hash_table_lookup(lines->paths, name);
	if (path)
		return path;
	/* Distributions make the folder relative, and libdw may have added it. */
	folder = string_of(&unit->die, DW_AT_comp_dir);
	if (folder && g_str_has_prefix(name, folder) &&
	    name[strlen(folder)] == '/')
		folder = NULL;
	path = debuginfo_join(folder, name);
	g_hash_table_insert(lines->paths, (char *)name, path);
	return path;
}

static void describe(struct lines *lines, struct unit *unit,
		     struct scope *scope)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;

	scope->described = true;
	scope->function =
		string_of(&scope->die, DW_AT_linkage_name)		?:
			string_of(&scope->die, DW_AT_MIPS_linkage_name) ?:
			string_of(&scope->die, DW_AT_name);
	dwarf_decl_line(&scope->die, &scope->declared);
	if (!dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_line,
					&attribute),
			     &number))
		scope->call.line = number;
	if (!dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_file,
					&attribute),
			     &number) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		scope->call.file = full_path(
			lines, unit, dwarf_filesrc(files, number, NULL, NULL));
}

static struct lines_frame line_at(struct lines *lines, struct unit *unit,
				  uint64_t address)
{
	Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
	int number;

	if (address < unit->discarded_end || dwarf_lineno(row, &number))
		return (struct lines_frame){};
	return (struct lines_frame){
		.file = full_path(lines, unit, dwarf_linesrc(row, NULL, NULL)),
		.line = number,
	};
}

size_t lines_find(struct lines *lines, uint64_t address,
		  const struct lines_frame **frames)
{
	uint32_t index = find_owner(lines->spans, address);
	struct lines_frame frame;
	struct unit *unit;

	*frames = NULL;
	if (index == NONE)
		return 0;
	unit = &g_array_index(lines->units, struct unit, index);
	if (!unit->scopes)
		index_unit(lines, unit);
	g_array_set_size(lines->frames, 0);
	frame = line_at(lines, unit, address);
	index = find_owner(unit->spans, address);
	if (index == NONE && frame.file)
		g_array_append_val(lines->frames, frame);
	while (index != NONE) {
		struct scope *scope =
			&g_array_index(unit->scopes, struct scope, index);

		if (!scope->described)
			describe(lines, unit, scope);
		frame.function = scope->function;
		frame.declared = scope->declared;
		g_array_append_val(lines->frames, frame);
		frame = scope->call;
		index = scope->caller;
	}
	*frames = (struct lines_frame *)lines->frames->data;
	return lines->frames->len;
}

uint64_t lines_next(struct lines *lines, uint64_t address)
{
	uint32_t index = find_owner(lines->spans, address);
	uint64_t next = UINT64_MAX;
	size_t low = 0, high;
	Dwarf_Lines *rows;

	if (index == NONE ||
	    dwarf_getsrclines(
		    &g_array_index(lines->units, struct unit, index).die, &rows,
		    &high))
		return next;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		Dwarf_Addr start = 0;

		dwarf_lineaddr(dwarf_onesrcline(rows, middle), &start);
		if (start <= address) {
			low = middle + 1;
		} else {
			high = middle;
			next = start;
		}
	}
	return next;
}

bool lines_locate(const struct lines *lines, const char *name, uint32_t size,
		  uint32_t namesakes, uint32_t rank, uint64_t *address)
{
	const struct debuginfo *info = lines->info;
	const struct ksym *symbol =
		ksyms_find_ranked(info->symbols, name, size, namesakes, rank);
	GElf_Shdr header;

	if (!symbol)
		return false;
	*address = symbol->address;
	if (!info->relocator)
		return true;
	if (!gelf_getshdr(elf_getscn(dwarf_getelf(info->dwarf),
				     ksyms_section(symbol->address)),
			  &header))
		return false;
	*address = header.sh_addr + ksyms_offset(symbol->address);
	return true;
}

const struct debuginfo *lines_debuginfo(const struct lines *lines)
{
	return lines->info;
}

GHashTable *lines_split_files(const struct lines *lines)
{
	return lines->split_files;
}

uint64_t lines_mtime(const struct lines *lines)
{
	return lines->info->mtime;
}

static uint64_t code_start(Elf *elf)
{
	uint64_t start = UINT64_MAX;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) &&
		    header.sh_flags & SHF_EXECINSTR)
			start = MIN(start, header.sh_addr);
	return start;
}

static void index_units(struct lines *lines)
{
	struct unit unit = {};
	Dwarf_CU *cu = NULL;
	uint8_t type;

	while (!dwarf_get_units(lines->info->dwarf, cu, &cu, NULL, &type,
				&unit.die, NULL)) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit.discarded_end = 0;
		add_spans(lines, lines->spans, &unit.die, lines->units->len,
			  &unit.discarded_end);
		g_array_append_val(lines->units, unit);
	}
	sort_spans(lines->spans);
}

static void clear_unit(void *data)
{
	struct unit *unit = data;

	g_clear_pointer(&unit->scopes, g_array_unref);
	g_clear_pointer(&unit->spans, g_array_unref);
}

struct lines *lines_open(const struct recorded_file *file,
			 const char *const *places, GError **error)
{
	struct debuginfo *info = debuginfo_open(file, places, error);
	struct lines *lines;

	if (!info)
		return NULL;
	lines = g_new(struct lines, 1);
	*lines = (struct lines){
		.info = info,
		.code_start = info->relocator ? 0 : code_start(info->elf),
		.units = g_array_new(false, false, sizeof(struct unit)),
		.spans = g_array_new(false, false, sizeof(struct span)),
		.paths = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.split_files = g_hash_table_new_full(g_str_hash, g_str_equal,
						     NULL, g_free),
		.frames = g_array_new(false, false, sizeof(struct lines_frame)),
	};
	g_array_set_clear_func(lines->units, clear_unit);
	index_units(lines);
	return lines;
}

void lines_close(struct lines *lines)
{
	if (!lines)
		return;
	g_array_unref(lines->frames);
	g_hash_table_unref(lines->split_files);
	g_hash_table_unref(lines->paths);
	g_array_unref(lines->spans);
	g_array_unref(lines->units);
	debuginfo_close(lines->info);
	g_free(lines);
}
