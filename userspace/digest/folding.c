// SPDX-License-Identifier: GPL-2.0
#include "digest/folding.h"

#include "elf/demangle.h"

/* More than a profile keeps of a string, so that its writer marks the cut. */
#define LONGEST_LIST 65536

bool folding_by_linker(const struct image *image)
{
	GElf_Shdr header;
	struct cursor c = image_cursor(
		elf_getdata(image_section(image, ".comment", &header), NULL));

	while (cursor_left(&c)) {
		const char *comment = cursor_string(&c);

		if (g_str_has_prefix(comment, "Linker: ") ||
		    g_str_has_prefix(comment, "mold "))
			return true;
	}
	return image_section(image, ".note.gnu.gold-version", &header);
}

/* C libraries and compilers make their aliases weak, or give them reserved names. */
static bool is_ordinary(const struct folding_symbol *symbol)
{
	const char *name = symbol->name;
	bool reserved = name[0] == '_' &&
			(name[1] == '_' || g_ascii_isupper(name[1]));

	if (strstr(name, ".localalias"))
		return false;
	return demangle_is_mangled(name) || (!symbol->weak && !reserved);
}

/* A constructor has the symbols C1 and C2, and a destructor D1 and D2. */
static bool is_same_function(const char *a, const char *b)
{
	size_t common = 0;

	while (a[common] && a[common] == b[common])
		common++;
	if (a[common] == b[common])
		return true;
	return demangle_is_mangled(a) && common &&
	       strchr("CD", a[common - 1]) && g_ascii_isdigit(a[common]) &&
	       g_ascii_isdigit(b[common]) && strchr("BEI", a[common + 1]) &&
	       !strcmp(a + common + 1, b + common + 1);
}

/* A compiler folds static functions, and those of C++ and Rust. */
static bool may_be_folded(const struct folding_symbol *a,
			  const struct folding_symbol *b, bool by_linker)
{
	return !is_same_function(a->name, b->name) &&
	       (by_linker || a->is_static || b->is_static ||
		(demangle_is_mangled(a->name) && demangle_is_mangled(b->name)));
}

static void add_line(GString *others, const char *name)
{
	if (others->len)
		g_string_append_c(others, '\n');
	g_string_append_len(others, name, strnlen(name, LONGEST_LIST));
}

void folding_list(const struct folding_symbol *symbols, size_t count,
		  const char *chosen, bool by_linker, GString *others)
{
	const struct folding_symbol *first = NULL;

	for (size_t i = 0; i < count; i++)
		if (is_ordinary(&symbols[i]) &&
		    (!first || symbols[i].name == chosen))
			first = &symbols[i];
	for (size_t i = 0; first && i < count && others->len < LONGEST_LIST;
	     i++)
		if (is_ordinary(&symbols[i]) &&
		    may_be_folded(first, &symbols[i], by_linker))
			add_line(others, symbols[i].name);
	if (first && others->len && first->name != chosen)
		add_line(others, first->name);
}
