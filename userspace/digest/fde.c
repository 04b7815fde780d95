// SPDX-License-Identifier: GPL-2.0
#include "digest/fde.h"

#include <dwarf.h>

#include "base/sort.h"

#define FORMAT_MASK 0x0f

struct frames {
	const struct image *image;
	struct fdes *fdes;
	struct cursor bytes;
	uint64_t address;
	bool eh; /* .eh_frame's dialect, else .debug_frame's */
	GHashTable *cies; /* by offset */
	const struct cie *last_cie;
	uint64_t last_cie_offset;
};

struct entry {
	struct cursor body;
	bool is_cie;
	uint64_t cie_offset;
};

static inline uint64_t read_number(const struct frames *frames,
				   struct cursor *c, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_sdata4:
		return (int32_t)cursor_uint(c, 4);
	case DW_EH_PE_udata4:
		return cursor_uint(c, 4);
	case DW_EH_PE_sdata2:
		return (int16_t)cursor_uint(c, 2);
	case DW_EH_PE_udata2:
		return cursor_uint(c, 2);
	case DW_EH_PE_sdata8:
	case DW_EH_PE_udata8:
		return cursor_uint(c, 8);
	case DW_EH_PE_absptr:
		return cursor_uint(c, gelf_fsize(frames->image->elf, ELF_T_ADDR,
						 1, EV_CURRENT));
	case DW_EH_PE_uleb128:
		return cursor_uleb(c);
	case DW_EH_PE_sleb128:
		return cursor_sleb(c);
	}
	cursor_spoil(c);
	return 0;
}

static uint64_t read_address(const struct frames *frames, struct cursor *c,
			     uint8_t encoding)
{
	uint64_t here = frames->address + (c->at - frames->bytes.at);
	uint64_t value = read_number(frames, c, encoding);

	if ((encoding & ~FORMAT_MASK) == DW_EH_PE_pcrel)
		return here + value;
	if (encoding & ~FORMAT_MASK)
		cursor_spoil(c);
	return value;
}

/* False at a terminator, and at the end of what can be read. */
static bool take_entry(const struct frames *frames, struct cursor *c,
		       struct entry *entry)
{
	uint64_t length = cursor_uint(c, 4), here, id;
	bool wide = length == UINT32_MAX;

	if (wide)
		length = cursor_uint(c, 8);
	here = c->at - frames->bytes.at;
	entry->body = cursor_slice(c, length);
	if (c->bad || !length)
		return false;
	if (frames->eh) {
		id = cursor_uint(&entry->body, 4);
		entry->is_cie = !id;
		entry->cie_offset = here - id;
	} else {
		id = cursor_uint(&entry->body, wide ? 8 : 4);
		entry->is_cie = id == (wide ? UINT64_MAX : UINT32_MAX);
		entry->cie_offset = id;
	}
	return true;
}

static bool parse_augmentation(const struct frames *frames, struct cie *cie,
			       const char *letters, struct cursor *c)
{
	struct cursor data;

	if (*letters != 'z') {
		cie->signal = !strcmp(letters, "S");
		return !*letters || cie->signal;
	}
	cie->augmented = true;
	data = take_block(c);
	while (*++letters) {
		if (*letters == 'R')
			cie->encoding = cursor_uint(&data, 1);
		else if (*letters == 'P')
			read_number(frames, &data, cursor_uint(&data, 1));
		else if (*letters == 'L')
			cursor_take(&data, 1);
		else if (*letters == 'S')
			cie->signal = true;
		else if (!strchr("BG", *letters)) /* arm64's B key and tags */
			return false;
	}
	return !data.bad;
}

static bool parse_cie(const struct frames *frames, uint64_t offset,
		      struct cie *cie)
{
	struct cursor c = frames->bytes;
	const char *augmentation;
	struct entry entry;
	uint8_t version;

	cursor_take(&c, offset);
	if (!take_entry(frames, &c, &entry) || !entry.is_cie)
		return false;
	c = entry.body;
	version = cursor_uint(&c, 1);
	augmentation = cursor_string(&c);
	if (version == 4)
		cursor_take(&c, 2); /* the sizes of addresses and selectors */
	else if (version != 1 && version != 3)
		return false;
	cie->code_align = cursor_uleb(&c);
	cie->data_align = cursor_sleb(&c);
	cie->ra_column = version == 1 ? cursor_uint(&c, 1) : cursor_uleb(&c);
	if (!parse_augmentation(frames, cie, augmentation, &c))
		return false;
	cie->program = c;
	return !c.bad;
}

static const struct cie *find_cie(struct frames *frames, uint64_t offset)
{
	struct cie *cie;

	if (frames->last_cie && offset == frames->last_cie_offset)
		return frames->last_cie;
	cie = g_hash_table_lookup(frames->cies, GSIZE_TO_POINTER(offset));
	if (!cie) {
		cie = g_new0(struct cie, 1);
		cie->usable = parse_cie(frames, offset, cie);
		g_ptr_array_add(frames->fdes->cies, cie);
		g_hash_table_insert(frames->cies, GSIZE_TO_POINTER(offset),
				    cie);
	}
	frames->last_cie = cie;
	frames->last_cie_offset = offset;
	return cie;
}

static void add_fde(struct frames *frames, struct entry *entry)
{
	struct fde fde = { .cie = find_cie(frames, entry->cie_offset) };
	struct cursor *c = &entry->body;

	if (!fde.cie->usable)
		return;
	fde.start = read_address(frames, c, fde.cie->encoding);
	fde.end = fde.start + read_number(frames, c, fde.cie->encoding);
	if (fde.cie->augmented)
		take_block(c);
	fde.program = c->at;
	fde.program_size = cursor_left(c);
	/* Linkers leave the FDEs of discarded functions at address 0. */
	if (!c->bad && fde.start && fde.start < fde.end)
		g_array_append_val(frames->fdes->list, fde);
}

static void read_entries(struct frames *frames, bool stop_at_terminator)
{
	struct cursor c = frames->bytes;
	struct entry entry;

	frames->cies = g_hash_table_new(NULL, NULL);
	while (cursor_left(&c)) {
		if (!take_entry(frames, &c, &entry)) {
			if (stop_at_terminator)
				break;
		} else if (!entry.is_cie) {
			add_fde(frames, &entry);
		}
	}
	g_hash_table_unref(frames->cies);
}

/* Moves @frames from .eh_frame_hdr to the .eh_frame that it points to. */
static void follow_header(struct frames *frames)
{
	const struct image *image = frames->image;
	uint8_t version, encoding;
	struct cursor c;

	frames->address = image->eh_frame_hdr;
	frames->bytes = image_bytes(image, frames->address, 16);
	c = frames->bytes;
	version = cursor_uint(&c, 1);
	encoding = cursor_uint(&c, 1);
	cursor_take(&c, 2);
	frames->address = read_address(frames, &c, encoding);
	frames->bytes = image_bytes(image, frames->address,
				    version == 1 && !c.bad ? UINT64_MAX : 0);
}

static void read_eh_frame(struct fdes *fdes, const struct image *image)
{
	struct frames frames = { .image = image, .fdes = fdes, .eh = true };
	GElf_Shdr header;

	if (image_section(image, ".eh_frame", &header)) {
		frames.address = header.sh_addr;
		frames.bytes =
			image_bytes(image, header.sh_addr, header.sh_size);
		read_entries(&frames, false);
	} else if (image->eh_frame_hdr) {
		follow_header(&frames);
		read_entries(&frames, true);
	}
}

static void read_debug_frame(struct fdes *fdes, const struct image *image)
{
	struct frames frames = { .image = image, .fdes = fdes };
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".debug_frame", &header);

	if (!section) {
		section = image_section(image, ".zdebug_frame", &header);
		if (!section || elf_compress_gnu(section, 0, 0) < 0)
			return;
	} else if (header.sh_flags & SHF_COMPRESSED &&
		   elf_compress(section, 0, 0) < 0) {
		return;
	}
	frames.bytes = image_cursor(elf_getdata(section, NULL));
	read_entries(&frames, false);
}

/* As in the runtime's search, the last FDE to start before an address has it. */
static void remove_overlaps(GArray *list)
{
	struct fde *fde = (struct fde *)list->data;
	size_t kept = 0;

	for (size_t i = 0; i < list->len; i++) {
		if (kept && fde[kept - 1].start == fde[i].start)
			continue;
		if (kept && fde[kept - 1].end > fde[i].start)
			fde[kept - 1].end = fde[i].start;
		fde[kept++] = fde[i];
	}
	g_array_set_size(list, kept);
}

void fdes_init(struct fdes *fdes, const struct image *image)
{
	fdes->list = g_array_new(false, false, sizeof(struct fde));
	fdes->cies = g_ptr_array_new_with_free_func(g_free);
	read_eh_frame(fdes, image);
	read_debug_frame(fdes, image);
	sort_by_key(fdes->list);
	remove_overlaps(fdes->list);
}

void fdes_deinit(struct fdes *fdes)
{
	g_array_unref(fdes->list);
	g_ptr_array_unref(fdes->cies);
}
