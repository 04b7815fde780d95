// SPDX-License-Identifier: GPL-2.0
/*
 * Five sources say where functions are. Each fills only what those before it
 * left: PLT stubs, symbols with a size, symbols without, Go's own table, and
 * last FDEs, which give bounds but no name.
 */
#include "digest/functions.h"

#include "base/sort.h"
#include "digest/folding.h"
#include "digest/golang.h"
#include "digest/plt.h"

struct symbol {
	uint64_t start;
	uint32_t size;
	uint32_t name; /* index into the names */
	uint32_t file; /* likewise, if it is static */
	uint32_t folded;
	uint8_t type;
	uint8_t binding;
};

struct builder {
	const struct image *image;
	GArray *fdes;
	struct functions *out;
	GArray *symbols; /* by address, aliases included */
	bool linker_folds;
};

static GArray *new_list(size_t room)
{
	return g_array_sized_new(false, false, sizeof(struct digest_function),
				 room);
}

static void add_symbol(GArray *list, uint64_t start, uint64_t end,
		       const struct symbol *symbol)
{
	struct digest_function function = { start, MIN(end - start, UINT32_MAX),
					    symbol->name, symbol->file,
					    symbol->folded };

	if (start < end)
		g_array_append_val(list, function);
}

static void add(GArray *list, uint64_t start, uint64_t end, uint32_t name)
{
	add_symbol(list, start, end, &(struct symbol){ .name = name });
}

static uint64_t end_of(const struct digest_function *function)
{
	return function->start + function->size;
}

/* Takes @lower, and adds the parts of it that no function covers yet. */
static void underlay(struct functions *out, GArray *lower)
{
	const struct digest_function *top = (void *)out->list->data;
	const struct digest_function *low = (void *)lower->data;
	size_t count = out->list->len, next = 0, kept = 0;
	GArray *merged = new_list(0);
	struct digest_function *to;
	uint64_t covered = 0;

	/* Each of the top ones can split one of the lower ones in two. */
	to = (void *)g_array_set_size(merged, 2 * count + lower->len)->data;
	for (size_t i = 0; i < lower->len; i++) {
		uint64_t end = end_of(&low[i]);

		for (;;) {
			bool more = next < count && top[next].start < end;
			uint64_t start = MAX(low[i].start, covered);
			uint64_t stop = more ? top[next].start : end;

			if (start < stop)
				to[kept++] = (struct digest_function){
					start, stop - start, low[i].name,
					low[i].file, low[i].folded
				};
			if (!more)
				break;
			covered = end_of(&top[next]);
			to[kept++] = top[next++];
		}
	}
	while (next < count)
		to[kept++] = top[next++];
	g_array_unref(lower);
	g_array_unref(out->list);
	out->list = g_array_set_size(merged, kept);
}

static bool names_code(const GElf_Sym *symbol, bool has_symtab)
{
	uint8_t type = GELF_ST_TYPE(symbol->st_info);

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return false;
	/* Assembly often has bare labels. Exported ones are mostly markers. */
	return type == STT_FUNC || type == STT_GNU_IFUNC ||
	       (type == STT_NOTYPE && (has_symtab || symbol->st_size));
}

/*
 * A source file's symbol comes before its static ones. Linkers also list hidden
 * symbols as local, gold after the last file, which is the compiler's crtstuff.c.
 */
static uint32_t file_of(const GString *names, uint32_t file,
			const GElf_Sym *symbol)
{
	bool is_static = GELF_ST_BIND(symbol->st_info) == STB_LOCAL &&
			 GELF_ST_VISIBILITY(symbol->st_other) == STV_DEFAULT;

	return is_static && names->str[file] &&
			       strcmp(names->str + file, "crtstuff.c") ?
		       file :
		       0;
}

/* The names are a NUL and then string tables, each taken over in one piece. */
static void read_symbols(struct builder *builder, const struct symtab *symtab)
{
	size_t size = MIN(cursor_left(&symtab->strings), INT32_MAX / 2);
	GString *names = builder->out->names;
	size_t base = names->len;
	uint32_t file = 0;
	GElf_Sym raw;

	g_string_append_len(names, (const char *)symtab->strings.at, size);
	g_string_append_c(names, '\0');
	for (int i = 0; gelf_getsym(symtab->symbols, i, &raw); i++) {
		const struct code *code;
		struct symbol symbol;

		if (GELF_ST_TYPE(raw.st_info) == STT_FILE)
			file = raw.st_name < size ? base + raw.st_name : 0;
		if (!names_code(&raw, builder->out->has_symtab) ||
		    raw.st_name >= size || !names->str[base + raw.st_name])
			continue;
		/* Arm marks code and data with $x and $d. */
		if (GELF_ST_TYPE(raw.st_info) == STT_NOTYPE &&
		    names->str[base + raw.st_name] == '$')
			continue;
		code = image_code_at(builder->image, raw.st_value);
		if (!code)
			continue;
		symbol = (struct symbol){
			.start = raw.st_value,
			.size = MIN(raw.st_size, code->end - raw.st_value),
			.name = base + raw.st_name,
			.file = file_of(names, file, &raw),
			.type = GELF_ST_TYPE(raw.st_info),
			.binding = GELF_ST_BIND(raw.st_info),
		};
		/* Only .symtab spells out versions, as in "memcpy@GLIBC_2.2.5". */
		if (builder->out->has_symtab)
			*strchrnul(names->str + symbol.name + 1, '@') = '\0';
		g_array_append_val(builder->symbols, symbol);
	}
	sort_by_key(builder->symbols);
}

/* Of two aliases, the one that a programmer would have written. */
static bool is_better(const struct builder *builder, const struct symbol *a,
		      const struct symbol *b)
{
	const char *x = builder->out->names->str + a->name;
	const char *y = builder->out->names->str + b->name;

	if (!a->size != !b->size)
		return a->size;
	/* An indirect function's address is its resolver's, not its own. */
	if ((a->type == STT_FUNC) != (b->type == STT_FUNC))
		return a->type == STT_FUNC;
	if ((a->binding == STB_LOCAL) != (b->binding == STB_LOCAL))
		return b->binding == STB_LOCAL;
	if (strspn(x, "_") != strspn(y, "_"))
		return strspn(x, "_") < strspn(y, "_");
	if (strlen(x) != strlen(y))
		return strlen(x) < strlen(y);
	return strcmp(x, y) < 0;
}

/* The best of the aliases that start at *@index, which moves past them. */
static struct symbol *take_best(const struct builder *builder, size_t *index,
				bool only_indirect)
{
	struct symbol *all = (struct symbol *)builder->symbols->data;
	struct symbol *best = NULL;
	uint64_t start = all[*index].start;

	for (; *index < builder->symbols->len && all[*index].start == start;
	     ++*index) {
		struct symbol *alias = &all[*index];

		if ((!only_indirect || alias->type == STT_GNU_IFUNC) &&
		    (!best || is_better(builder, alias, best)))
			best = alias;
	}
	return best;
}

static const char *stub_target(const struct builder *builder,
			       const struct symtab *dynamic,
			       const struct plt_stub *stub)
{
	const struct symbol *symbol;
	GElf_Sym raw;
	size_t index;

	if (stub->symbol && stub->symbol <= INT_MAX &&
	    gelf_getsym(dynamic->symbols, stub->symbol, &raw))
		return symtab_name(dynamic, &raw);
	symbol = array_find(builder->symbols, stub->resolver);
	if (!symbol)
		return "";
	index = symbol - (struct symbol *)builder->symbols->data;
	symbol = take_best(builder, &index, true);
	return symbol ? builder->out->names->str + symbol->name : "";
}

static void add_stubs(struct builder *builder, const struct symtab *dynamic)
{
	g_autoptr(GArray) stubs = plt_stubs(builder->image);
	GString *names = builder->out->names;

	for_each_item(const struct plt_stub, stub, stubs) {
		const char *target = stub_target(builder, dynamic, stub);
		bool named = *target && names->len < INT32_MAX;

		add(builder->out->list, stub->start, stub->end,
		    named ? names->len : 0);
		if (named) {
			g_string_append(names, target);
			g_string_append_len(names, "@plt", sizeof("@plt"));
		}
	}
}

/*
 * A symbol with no size ends with its FDE. Outside any, it reaches the next
 * symbol or FDE, but only if no symbol in between can have been stripped.
 */
static uint64_t guess_end(const struct builder *builder,
			  const struct symbol *symbol, size_t next)
{
	const struct fde *fde = (struct fde *)builder->fdes->data;
	uint64_t end = image_code_at(builder->image, symbol->start)->end;
	size_t rank = array_rank(builder->fdes, symbol->start);

	if (next < builder->symbols->len)
		end = MIN(end,
			  g_array_index(builder->symbols, struct symbol, next)
				  .start);
	if (rank && symbol->start < fde[rank - 1].end)
		return MIN(end, fde[rank - 1].end);
	if (!builder->out->has_symtab)
		return symbol->start;
	return rank < builder->fdes->len ? MIN(end, fde[rank].start) : end;
}

/* Symbols may nest. The innermost names an address; @open has those around. */
static void close_until(GArray *list, GPtrArray *open, uint64_t *at,
			uint64_t limit)
{
	while (open->len) {
		const struct symbol *inner = open->pdata[open->len - 1];
		uint64_t end = inner->start + inner->size;

		add_symbol(list, *at, MIN(end, limit), inner);
		if (end > limit)
			break;
		*at = MAX(*at, end);
		g_ptr_array_remove_index_fast(open, open->len - 1);
	}
	*at = limit;
}

/* @best is among the symbols from @first up to @end, which share an address. */
static void note_folded(const struct builder *builder, struct symbol *best,
			size_t first, size_t end)
{
	const struct symbol *all = (struct symbol *)builder->symbols->data;
	g_autofree struct folding_symbol *alike =
		g_new(struct folding_symbol, end - first);
	g_autoptr(GString) others = g_string_new(NULL);
	GString *names = builder->out->names;
	size_t count = 0;

	for (size_t i = first; i < end; i++)
		if (all[i].type == STT_FUNC && all[i].size == best->size)
			alike[count++] = (struct folding_symbol){
				names->str + all[i].name,
				all[i].binding == STB_WEAK, all[i].file
			};
	folding_list(alike, count, names->str + best->name,
		     builder->linker_folds, others);
	if (others->len && names->len < INT32_MAX) {
		best->folded = names->len;
		g_string_append_len(names, others->str, others->len + 1);
	}
}

static void add_symbols(struct builder *builder)
{
	GArray *sized = new_list(builder->symbols->len);
	g_autoptr(GPtrArray) open = g_ptr_array_new();
	uint64_t at = 0;

	builder->linker_folds = folding_by_linker(builder->image);
	for (size_t next = 0; next < builder->symbols->len;) {
		size_t first = next;
		struct symbol *symbol = take_best(builder, &next, false);

		if (symbol->size && next - first > 1)
			note_folded(builder, symbol, first, next);
		if (symbol->size) {
			close_until(sized, open, &at, symbol->start);
			g_ptr_array_add(open, symbol);
		} else {
			add_symbol(builder->out->labels, symbol->start,
				   guess_end(builder, symbol, next), symbol);
		}
	}
	close_until(sized, open, &at, UINT64_MAX);
	underlay(builder->out, sized);
}

static void add_golang(struct builder *builder)
{
	GString *names = builder->out->names;
	struct golang golang;
	size_t base = names->len;

	golang_init(&golang, builder->image);
	if (golang.functions->len &&
	    base + cursor_left(&golang.names) < INT32_MAX) {
		GArray *list = new_list(golang.functions->len);

		g_string_append_len(names, (const char *)golang.names.at,
				    cursor_left(&golang.names));
		for_each_item(struct golang_function, go, golang.functions)
			add(list, go->start, go->end, base + go->name);
		underlay(builder->out, list);
		builder->out->has_symtab = true;
	}
	golang_deinit(&golang);
}

static void add_fdes(struct builder *builder)
{
	GArray *list = new_list(builder->fdes->len);

	for_each_item(struct fde, fde, builder->fdes)
		add(list, fde->start, fde->end, 0);
	underlay(builder->out, list);
}

static void init_empty(struct functions *functions)
{
	*functions = (struct functions){ .list = new_list(0),
					 .labels = new_list(0),
					 .names = g_string_new_len("", 1) };
}

static void read_stripped(struct builder *builder, const struct symtab *dynamic)
{
	g_autofree char *bytes = NULL;
	Elf *elf = symtab_open_mini(builder->image, &bytes);
	struct symtab mini = symtab_of(elf, SHT_SYMTAB);

	builder->out->has_symtab = mini.symbols;
	read_symbols(builder, dynamic);
	if (mini.symbols)
		read_symbols(builder, &mini);
	elf_end(elf);
}

void functions_init(struct functions *functions, const struct image *image,
		    const struct fdes *fdes)
{
	g_autoptr(GArray) symbols = g_array_new(0, 0, sizeof(struct symbol));
	struct builder builder = { image, fdes->list, functions, symbols,
				   false };
	struct symtab full = symtab_of(image->elf, SHT_SYMTAB),
		      dynamic = symtab_dynamic(image);

	init_empty(functions);
	functions->has_symtab = full.symbols;
	if (full.symbols)
		read_symbols(&builder, &full);
	else
		read_stripped(&builder, &dynamic);
	add_stubs(&builder, &dynamic);
	add_symbols(&builder);
	underlay(functions, g_steal_pointer(&functions->labels));
	if (!full.symbols)
		add_golang(&builder);
	add_fdes(&builder);
}

void functions_init_debug_file(struct functions *functions,
			       const struct image *image)
{
	g_autoptr(GArray) symbols = g_array_new(0, 0, sizeof(struct symbol));
	g_autoptr(GArray) fdes = g_array_new(0, 0, sizeof(struct fde));
	struct builder builder = { image, fdes, functions, symbols, false };
	struct symtab full = symtab_of(image->elf, SHT_SYMTAB);

	init_empty(functions);
	functions->has_symtab = true;
	read_symbols(&builder, &full);
	add_symbols(&builder);
}

void functions_deinit(struct functions *functions)
{
	g_array_unref(functions->list);
	g_clear_pointer(&functions->labels, g_array_unref);
	g_string_free(functions->names, true);
}
