// SPDX-License-Identifier: GPL-2.0
#include "elf/key.h"

static void add_bytes(GChecksum *sum, struct cursor bytes)
{
	uint32_t size = cursor_left(&bytes);

	g_checksum_update(sum, (void *)&size, sizeof(size));
	g_checksum_update(sum, bytes.at, size);
}

static void add_array(GChecksum *sum, GArray *array)
{
	add_bytes(sum, cursor_over(array->data,
				   (size_t)array->len *
					   g_array_get_element_size(array)));
}

static void add_fdes(GChecksum *sum, GArray *fdes)
{
	const struct cie *cie = NULL;

	for (size_t i = 0; i < fdes->len; i++) {
		const struct fde *fde = &g_array_index(fdes, struct fde, i);
		uint64_t bounds[] = { fde->start, fde->end };

		if (fde->cie != cie) {
			cie = fde->cie;
			add_bytes(sum, cie->program);
			g_checksum_update(sum,
					  (void *)(uint64_t[]){ cie->code_align,
								cie->data_align,
								cie->ra_column,
								cie->signal },
					  4 * sizeof(uint64_t));
		}
		g_checksum_update(sum, (void *)bounds, sizeof(bounds));
		add_bytes(sum, cursor_over(fde->program, fde->program_size));
	}
}

static void add_code(GChecksum *sum, const struct code *code)
{
	uint64_t place[] = { code->start, code->end, code->offset };

	g_checksum_update(sum, (void *)place, sizeof(place));
}

static void add_gap(GChecksum *sum, const struct image *image,
		    const struct gap *gap)
{
	add_bytes(sum, image_bytes(image, gap->start, gap->end - gap->start));
}

/*
 * To pass a table off as another program's takes a second preimage, which MD5
 * resists. A collision needs control of both files, and so gains nothing.
 */
void key_of_table(uint8_t key[DIGEST_HASH_BYTES], const struct image *image,
		  const struct fdes *fdes, const struct gaps *gaps,
		  const struct functions *functions)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
	size_t size = DIGEST_HASH_BYTES;

	g_checksum_update(sum, (void *)&image->header, sizeof(image->header));
	add_array(sum, image->segments);
	add_array(sum, functions->list);
	add_fdes(sum, fdes->list);
	for (size_t i = 0; i < image->code->len; i++)
		add_code(sum, &g_array_index(image->code, struct code, i));
	for (size_t i = 0; i < gaps->list->len; i++)
		add_gap(sum, image, &g_array_index(gaps->list, struct gap, i));
	g_checksum_get_digest(sum, key, &size);
}
