// SPDX-License-Identifier: GPL-2.0
/*
 * table_cache FILE: digests FILE through the cache, as the recorder would. Prints
 * "uncached", "compiled" or "reused", a hash of the rows, and the CPU time in ms.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>

#include "elf/digest.h"
#include "record/tables.h"

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	g_autoptr(GBytes) earlier = NULL, bytes = NULL;
	g_autofree char *hash = NULL;
	clock_t start = clock();
	GError *error = NULL;
	struct digest digest;
	struct cache tables;

	if (fd < 0)
		errx(2, "usage: table_cache FILE");
	tables_init(&tables);
	earlier = tables_load(&tables, fd);
	bytes = digest_rebuild(fd, earlier, &error);
	if (!bytes || !digest_parse(&digest, g_bytes_get_data(bytes, NULL),
				    g_bytes_get_size(bytes), &error))
		errx(1, "%s", error->message);
	start = clock() - start;
	hash = g_compute_checksum_for_data(
		G_CHECKSUM_MD5, (void *)digest.rows.indices,
		digest.rows.nr_rows * sizeof(*digest.rows.indices));
	printf("%s %s %.1f\n",
	       !earlier		    ? "uncached" :
	       digest.worth_caching ? "compiled" :
				      "reused",
	       hash, 1000.0 * start / CLOCKS_PER_SEC);
	if (digest.worth_caching)
		tables_store(&tables, fd, bytes);
	return 0;
}
