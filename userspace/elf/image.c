// SPDX-License-Identifier: GPL-2.0
#include "elf/image.h"

#include "base/sort.h"

static const struct elf_segment *segment_at(const struct image *image,
					    uint64_t address)
{
	for_each_item(struct elf_segment, segment, image->segments)
		if (address - segment->address < segment->size)
			return segment;
	return NULL;
}

uint64_t image_offset(const struct image *image, uint64_t address)
{
	const struct elf_segment *segment = segment_at(image, address);

	return segment ? segment->offset + (address - segment->address) : 0;
}

/* The loader goes by segments alone, so they say where in the file code is. */
static void add_code(struct image *image, uint64_t start, uint64_t size,
		     const char *name)
{
	const struct elf_segment *segment = segment_at(image, start);
	struct code code = { .start = start, .name = name ?: "" };

	if (!segment || !size)
		return;
	code.end = start + MIN(size, segment->address + segment->size - start);
	code.offset = segment->offset + (start - segment->address);
	g_array_append_val(image->code, code);
}

static void add_segment(struct image *image, const GElf_Phdr *header)
{
	struct elf_segment segment = { header->p_offset, header->p_vaddr,
				       header->p_filesz };

	if (!segment.size || segment.size > UINT64_MAX - segment.offset ||
	    segment.size > UINT64_MAX - segment.address)
		return;
	g_array_append_val(image->segments, segment);
	if (header->p_flags & PF_X)
		add_code(image, segment.address, segment.size, NULL);
}

static bool read_program_headers(struct image *image, GError **error)
{
	GElf_Phdr header, dynamic = {};
	size_t count = 0;

	if (!elf_getphdrnum(image->elf, &count) && count > ELF_MAX_SEGMENTS)
		return fail(error, "it has over %d segments", ELF_MAX_SEGMENTS);
	for (size_t i = 0; i < count && gelf_getphdr(image->elf, i, &header);
	     i++) {
		if (header.p_type == PT_LOAD)
			add_segment(image, &header);
		else if (header.p_type == PT_DYNAMIC)
			dynamic = header;
		else if (header.p_type == PT_GNU_EH_FRAME)
			image->eh_frame_hdr = header.p_vaddr;
		else if (header.p_type == PT_INTERP)
			image->has_interpreter = true;
	}
	image->dynamic =
		image_data(image, dynamic.p_vaddr, dynamic.p_filesz, ELF_T_DYN);
	return image->segments->len ||
	       fail(error, "it is an ELF file with nothing to load");
}

Elf_Scn *elf_next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	do
		section = elf_nextscn(elf, section);
	while (section && !gelf_getshdr(section, header));
	return section;
}

static const char *section_name(const struct image *image,
				const GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return NULL;
	return elf_strptr(image->elf, names, header->sh_name);
}

/* Sections tell code from the data that may share its segment. */
static void prefer_code_sections(struct image *image)
{
	size_t segments = image->code->len;
	GElf_Shdr header;

	for_each_section(section, header, image->elf)
		if (header.sh_type == SHT_PROGBITS &&
		    header.sh_flags & SHF_EXECINSTR)
			add_code(image, header.sh_addr, header.sh_size,
				 section_name(image, &header));
	if (image->code->len > segments)
		g_array_remove_range(image->code, 0, segments);
}

static void init_empty(struct image *image, Elf *elf)
{
	*image = (struct image){
		.elf = elf,
		.opened = g_get_monotonic_time(),
		.segments = g_array_new(0, 0, sizeof(struct elf_segment)),
		.code = g_array_new(0, 0, sizeof(struct code)),
	};
}

static void order_code(struct image *image)
{
	struct code *code;

	sort_by_key(image->code);
	code = (struct code *)image->code->data;
	for (size_t i = 1; i < image->code->len; i++)
		code[i - 1].end = MIN(code[i - 1].end, code[i].start);
}

bool image_init(struct image *image, Elf *elf, GError **error)
{
	init_empty(image, elf);
	if (!gelf_getehdr(elf, &image->header))
		return fail(error, "it is not an ELF file");
	if (image->header.e_ident[EI_DATA] != ELFDATA2LSB)
		return fail(error, "it is not a little-endian ELF file");
	if (!read_program_headers(image, error))
		return false;
	prefer_code_sections(image);
	order_code(image);
	return true;
}

void image_init_debug_file(struct image *image, Elf *elf)
{
	GElf_Shdr header;

	init_empty(image, elf);
	for_each_section(section, header, elf) {
		struct code code = { header.sh_addr,
				     header.sh_addr + header.sh_size,
				     .name = "" };

		if (header.sh_flags & SHF_EXECINSTR && code.start < code.end)
			g_array_append_val(image->code, code);
	}
	order_code(image);
}

void image_deinit(struct image *image)
{
	g_array_unref(image->segments);
	g_array_unref(image->code);
}

Elf_Scn *image_section(const struct image *image, const char *name,
		       GElf_Shdr *header)
{
	for_each_section(section, *header, image->elf)
		if (header->sh_type != SHT_NOBITS &&
		    !g_strcmp0(section_name(image, header), name))
			return section;
	return NULL;
}

Elf_Data *image_data(const struct image *image, uint64_t address, uint64_t size,
		     Elf_Type type)
{
	const struct elf_segment *segment = segment_at(image, address);
	uint64_t skip;

	if (!segment || !size)
		return NULL;
	skip = address - segment->address;
	return elf_getdata_rawchunk(image->elf, segment->offset + skip,
				    MIN(size, segment->size - skip), type);
}

struct cursor image_cursor(const Elf_Data *data)
{
	if (!data || !data->d_buf)
		return cursor_over(NULL, 0);
	return cursor_over(data->d_buf, data->d_size);
}

uint64_t image_dynamic(const struct image *image, int64_t tag)
{
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(image->dynamic, i, &entry) && entry.d_tag;
	     i++)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

const struct code *image_code_at(const struct image *image, uint64_t address)
{
	const struct code *code = (struct code *)image->code->data;
	size_t rank =
		sorted_rank(code, image->code->len, sizeof(*code), address);

	return rank && address < code[rank - 1].end ? &code[rank - 1] : NULL;
}
