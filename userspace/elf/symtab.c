// SPDX-License-Identifier: GPL-2.0
#include "elf/image.h"

#include <lzma.h>

#include "base/units.h"

/* Symbols pack to a quarter or a tenth. Pages that are not filled cost nothing. */
#define MINI_ROOM(packed) MIN(64 * (packed) + 4 * MIB, 256 * MIB)

struct symtab symtab_of(Elf *elf, uint32_t type)
{
	GElf_Shdr header;

	for_each_section(section, header, elf)
		if (header.sh_type == type)
			return (struct symtab){
				elf_getdata(section, NULL),
				image_cursor(elf_getdata(
					elf_getscn(elf, header.sh_link), NULL))
			};
	return (struct symtab){};
}

/* The last symbol ends the chain of the bucket that starts last. */
static uint64_t count_by_gnu_hash(const struct image *image, uint64_t address)
{
	struct cursor c = image_bytes(image, address, UINT64_MAX);
	uint32_t buckets = cursor_uint(&c, 4);
	uint32_t first = cursor_uint(&c, 4);
	uint32_t bloom_words = cursor_uint(&c, 4);
	uint64_t last = 0;

	cursor_take(&c, 4 + gelf_fsize(image->elf, ELF_T_ADDR, bloom_words,
				       EV_CURRENT));
	while (buckets-- && !c.bad) {
		uint32_t start = cursor_uint(&c, 4);

		last = MAX(last, start);
	}
	if (last < first)
		return first;
	cursor_take(&c, (last - first) * 4);
	while (!(cursor_uint(&c, 4) & 1) && !c.bad)
		last++;
	return c.bad ? 0 : last + 1;
}

static uint64_t count_dynamic(const struct image *image)
{
	uint64_t hash = image_dynamic(image, DT_HASH);
	uint64_t gnu_hash = image_dynamic(image, DT_GNU_HASH);
	struct cursor c;

	if (!hash)
		return gnu_hash ? count_by_gnu_hash(image, gnu_hash) : 0;
	c = image_bytes(image, hash + 4, 4);
	return cursor_uint(&c, 4);
}

struct symtab symtab_dynamic(const struct image *image)
{
	struct symtab symtab = symtab_of(image->elf, SHT_DYNSYM);

	if (symtab.symbols)
		return symtab;
	symtab.symbols =
		image_data(image, image_dynamic(image, DT_SYMTAB),
			   gelf_fsize(image->elf, ELF_T_SYM,
				      count_dynamic(image), EV_CURRENT),
			   ELF_T_SYM);
	symtab.strings = image_bytes(image, image_dynamic(image, DT_STRTAB),
				     image_dynamic(image, DT_STRSZ));
	return symtab;
}

Elf *symtab_open_mini(const struct image *image, char **bytes)
{
	uint64_t memory = 256 * MIB;
	size_t taken = 0, size = 0;
	struct cursor packed;
	GElf_Shdr header;

	packed = image_cursor(elf_rawdata(
		image_section(image, ".gnu_debugdata", &header), NULL));
	if (!cursor_left(&packed))
		return NULL;
	*bytes = g_malloc(MINI_ROOM(cursor_left(&packed)));
	if (lzma_stream_buffer_decode(&memory, 0, NULL, packed.at, &taken,
				      cursor_left(&packed), (uint8_t *)*bytes,
				      &size, MINI_ROOM(cursor_left(&packed))))
		return NULL;
	return elf_memory(*bytes, size);
}

const char *symtab_name(const struct symtab *symtab, const GElf_Sym *symbol)
{
	struct cursor c = symtab->strings;

	cursor_take(&c, symbol->st_name);
	return cursor_string(&c);
}
