// SPDX-License-Identifier: GPL-2.0
/* The input is an ELF file, whose SDT notes are read. */
#include <unistd.h>

#include "elf/image.h"
#include "fuzz/support/fuzz.h"

/* A breakpoint will be written there, so it must be where the code is. */
static void check_site(const struct image *image, const struct sdt_site *site,
		       size_t size)
{
	const struct code *code = image_code_at(image, site->address);

	require(code);
	require(site->offset == code->offset + (site->address - code->start));
	require(strlen(site->provider) + strlen(site->name) +
			strlen(site->arguments) <
		size);
}

static void read_sites(const struct image *image, size_t size)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) sites = sdt_sites(image, &error);

	require(!sites != !error);
	for (size_t i = 0; sites && i < sites->len; i++)
		check_site(image, &g_array_index(sites, struct sdt_site, i),
			   size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fd = fuzz_file(data, size);
	struct image image;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (elf) {
		if (image_init(&image, elf, NULL))
			read_sites(&image, size);
		image_deinit(&image);
		elf_end(elf);
	}
	close(fd);
	return 0;
}
