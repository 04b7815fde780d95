// SPDX-License-Identifier: GPL-2.0
#include "host/support/digests.h"

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

static GBytes *parsed(struct digest *digest, GBytes *bytes, GError *error)
{
	if (!bytes || !digest_parse(digest, g_bytes_get_data(bytes, NULL),
				    g_bytes_get_size(bytes), &error))
		errx(1, "%s", error->message);
	return bytes;
}

GBytes *digest_of_path(struct digest *digest, const char *path)
{
	int fd = open(path, O_RDONLY);
	GError *error = NULL;
	GBytes *bytes;

	if (fd < 0)
		err(1, "%s", path);
	bytes = digest_build(fd, &error);
	close(fd);
	return parsed(digest, bytes, error);
}

GBytes *digest_of_vdso(struct digest *digest)
{
	Elf64_Ehdr *header = (void *)getauxval(AT_SYSINFO_EHDR);
	size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
	GError *error = NULL;
	GBytes *bytes = digest_build_from_memory(header, size, &error);

	return parsed(digest, bytes, error);
}
