// SPDX-License-Identifier: GPL-2.0
/*
 * A note holds three addresses, those of the site, of the section .stapsdt.base
 * and of the semaphore, and then three strings. Tools that move code after
 * linking leave notes as they are, so the section tells how far all has moved.
 */
#include "elf/image.h"

#define NT_STAPSDT 3
#define OWNER "stapsdt"

struct reader {
	const struct image *image;
	uint64_t base; /* 0 if there is no such section */
	GArray *sites;
};

static bool read_note(const struct reader *reader, struct cursor c)
{
	const struct image *image = reader->image;
	size_t word = gelf_fsize(image->elf, ELF_T_ADDR, 1, EV_CURRENT);
	uint64_t address = cursor_uint(&c, word);
	uint64_t base = cursor_uint(&c, word);
	uint64_t semaphore = cursor_uint(&c, word);
	uint64_t moved = reader->base && base ? reader->base - base : 0;
	struct sdt_site site = { .address = address + moved };

	site.provider = cursor_string(&c);
	site.name = cursor_string(&c);
	site.arguments = cursor_string(&c);
	if (c.bad)
		return false;
	if (!address || !image_code_at(image, site.address))
		return true;

	site.offset = image_offset(image, site.address);
	if (semaphore) {
		site.semaphore = semaphore + moved;
		site.semaphore_offset = image_offset(image, site.semaphore);
	}
	g_array_append_val(reader->sites, site);
	return true;
}

static bool read_notes(const struct reader *reader, Elf_Data *data)
{
	for (size_t at = 0; at < data->d_size;) {
		const char *bytes = data->d_buf;
		size_t owner, content;
		GElf_Nhdr note;

		at = gelf_getnote(data, at, &note, &owner, &content);
		if (!at)
			return false;
		if (note.n_type == NT_STAPSDT &&
		    note.n_namesz == sizeof(OWNER) &&
		    !memcmp(bytes + owner, OWNER, sizeof(OWNER)) &&
		    !read_note(reader,
			       cursor_over(bytes + content, note.n_descsz)))
			return false;
	}
	return true;
}

GArray *sdt_sites(const struct image *image, GError **error)
{
	g_autoptr(GArray) sites = g_array_new(0, 0, sizeof(struct sdt_site));
	struct reader reader = { .image = image, .sites = sites };
	Elf_Scn *notes;
	GElf_Shdr header;
	Elf_Data *data;

	if (image_section(image, ".stapsdt.base", &header))
		reader.base = header.sh_addr;
	notes = image_section(image, ".note.stapsdt", &header);
	data = elf_getdata(notes, NULL);
	if (notes && (!data || !read_notes(&reader, data))) {
		fail(error, "its section .note.stapsdt is damaged");
		return NULL;
	}
	return g_steal_pointer(&sites);
}
