// SPDX-License-Identifier: GPL-2.0
/*
 * libdw's own look-ups need .debug_aranges, which clang omits, and walk a whole
 * unit for each address. So units are indexed here by their ranges, and a unit's
 * functions and inlined calls when an address first falls in it.
 */
#include "debuginfo/lines.h"

#include <dwarf.h>
#include <gelf.h>
#include <sys/stat.h>

#include "base/sort.h"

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
	const char *declared_in;
	struct lines_frame call; /* the file and line only */
};

struct unit {
	Dwarf_Die die; /* for split DWARF the skeleton, which has the lines */
	bool split; /* its scopes are in another file */
	Dwarf_Addr base; /* of their ranges, where libdw cannot know it */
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
	GHashTable *paths; /* by the address of libdw's string: its full path */
	GHashTable *split_files;
	GStrv package_paths;
	struct dwp *package;
	GArray *frames;
};

static void add_spans(const struct lines *lines, GArray *spans, Dwarf_Die *die,
		      uint32_t owner, struct unit *unit)
{
	struct span span = { .owner = owner };
	ptrdiff_t at = 0;
	Dwarf_Addr base = 0;

	while ((at = dwarf_ranges(die, at, &base, &span.start, &span.end)) >
	       0) {
		if (unit->base && !base && dwarf_hasattr(die, DW_AT_ranges)) {
			span.start += unit->base;
			span.end += unit->base;
		}
		if (span.start < lines->code_start)
			unit->discarded_end =
				MAX(unit->discarded_end, span.end);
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
	add_spans(lines, unit->spans, die, unit->scopes->len, unit);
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

static const char *symbol_of(Dwarf_Die *die)
{
	const char *mangled = string_of(die, DW_AT_linkage_name) ?:
				      string_of(die, DW_AT_MIPS_linkage_name);

	return mangled ?: string_of(die, DW_AT_name);
}

static bool would_block(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

/* These two return where the unit was found, or NULL. The caller frees it. */
static char *find_in_package(struct lines *lines, struct unit *unit,
			     Dwarf_Die *split)
{
	for (char **path = lines->package_paths; !lines->package && *path;
	     path++)
		lines->package = dwp_open(*path, &unit->die);
	if (!lines->package || !dwp_find(lines->package, &unit->die, split))
		return NULL;
	dwarf_lowpc(&unit->die, &unit->base);
	return g_strdup(dwp_path(lines->package));
}

/*
 * libdw opens a .dwo file itself, in one of two places, and checks its ID. From
 * 0.191 on it first tries a package.
 */
static char *find_in_file(const struct lines *lines, struct unit *unit,
			  const char *name, Dwarf_Die *split)
{
	const struct debuginfo *info = lines->info;
	g_autofree char *real = realpath(info->path, NULL);
	g_autofree char *package = g_strconcat(real ?: "", ".dwp", NULL);
	g_autofree char *dir = debuginfo_join(
		info->dir, string_of(&unit->die, DW_AT_comp_dir) ?: ".");
	g_autofree char *beside = debuginfo_join(info->dir, name);
	g_autofree char *built = debuginfo_join(dir, name);

	if (would_block(package) || would_block(beside) || would_block(built) ||
	    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, split, NULL, NULL,
			  NULL) ||
	    !split->addr)
		return NULL;
	return g_strdup(g_file_test(beside, G_FILE_TEST_EXISTS) ? beside :
								  built);
}

/* The entry that has the unit's functions below it. */
static Dwarf_Die top_of(struct lines *lines, struct unit *unit)
{
	const char *name = string_of(&unit->die, DW_AT_dwo_name) ?:
				   string_of(&unit->die, DW_AT_GNU_dwo_name);
	Dwarf_Die split;
	char *path;

	if (!name)
		return unit->die;
	path = find_in_package(lines, unit, &split) ?:
		       find_in_file(lines, unit, name, &split);
	unit->split = path;
	g_hash_table_insert(lines->split_files, (char *)name, path);
	return unit->split ? split : unit->die;
}

static void index_unit(struct lines *lines, struct unit *unit)
{
	Dwarf_Die top = top_of(lines, unit);

	unit->scopes = g_array_new(false, false, sizeof(struct scope));
	unit->spans = g_array_new(false, false, sizeof(struct span));
	index_children(lines, unit, &top, NONE, 0);
	sort_spans(unit->spans);
}

static const char *full_path(struct lines *lines, struct unit *unit,
			     const char *name)
{
	const char *dir;
	char *path;

	if (!name || g_path_is_absolute(name))
		return name;
	path = g_hash_table_lookup(lines->paths, name);
	if (path)
		return path;
	/* Distributions make the directory relative, and libdw may have added it. */
	dir = string_of(&unit->die, DW_AT_comp_dir);
	if (dir && g_str_has_prefix(name, dir) && name[strlen(dir)] == '/')
		dir = NULL;
	path = debuginfo_join(dir, name);
	g_hash_table_insert(lines->paths, (char *)name, path);
	return path;
}

/* Files are numbered by the unit that has the attribute, or by its skeleton. */
static const char *file_named_by(struct lines *lines, struct unit *unit,
				 Dwarf_Attribute *attribute)
{
	Dwarf_Die owner = unit->die;
	Dwarf_Files *files;
	Dwarf_Word number;

	if (dwarf_formudata(attribute, &number) ||
	    (!unit->split && !dwarf_cu_die(attribute->cu, &owner, NULL, NULL,
					   NULL, NULL, NULL, NULL)) ||
	    dwarf_getsrcfiles(&owner, &files, NULL))
		return NULL;
	return full_path(lines, unit, dwarf_filesrc(files, number, NULL, NULL));
}

static void describe(struct lines *lines, struct unit *unit,
		     struct scope *scope)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	scope->described = true;
	scope->function = symbol_of(&scope->die);
	dwarf_decl_line(&scope->die, &scope->declared);
	scope->declared_in = file_named_by(
		lines, unit,
		dwarf_attr_integrate(&scope->die, DW_AT_decl_file, &attribute));
	if (!dwarf_formudata(dwarf_attr(&scope->die, DW_AT_call_line,
					&attribute),
			     &number))
		scope->call.line = number;
	scope->call.file = file_named_by(
		lines, unit,
		dwarf_attr(&scope->die, DW_AT_call_file, &attribute));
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
		frame.declared_in = scope->declared_in;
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

static void add_definitions(GHashTable *names, Dwarf_Die *top)
{
	Dwarf_Die die;

	if (dwarf_child(top, &die))
		return;
	do {
		const char *name;

		if (dwarf_tag(&die) != DW_TAG_subprogram ||
		    dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		name = symbol_of(&die);
		if (name)
			g_hash_table_add(names, (char *)name);
	} while (!dwarf_siblingof(&die, &die));
}

GHashTable *lines_definitions(struct lines *lines)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_item(struct unit, unit, lines->units) {
		Dwarf_Die top = top_of(lines, unit);

		add_definitions(names, &top);
	}
	return names;
}

const struct debuginfo *lines_debuginfo(const struct lines *lines)
{
	return lines->info;
}

GHashTable *lines_split_files(const struct lines *lines)
{
	return lines->split_files;
}

const char *lines_package(const struct lines *lines)
{
	return lines->package ? dwp_path(lines->package) : NULL;
}

static uint64_t code_start(Elf *elf)
{
	uint64_t start = UINT64_MAX;
	GElf_Shdr header;

	for_each_section(section, header, elf)
		if (header.sh_flags & SHF_EXECINSTR)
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
			  &unit);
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
		.package_paths = search_package_paths(file, info->path, places),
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
	dwp_close(lines->package);
	g_strfreev(lines->package_paths);
	debuginfo_close(lines->info);
	g_free(lines);
}
