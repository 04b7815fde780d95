// SPDX-License-Identifier: GPL-2.0
/* digest_time FILE: prints the CPU time, in ms, that the recorder takes to read FILE. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>

#include "digest/digest.h"

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	g_autoptr(GBytes) bytes = NULL;
	clock_t start = clock();
	GError *error = NULL;
	struct digest digest;

	if (fd < 0)
		errx(2, "usage: digest_time FILE");
	bytes = digest_build(fd, &error);
	if (!bytes || !digest_parse(&digest, g_bytes_get_data(bytes, NULL),
				    g_bytes_get_size(bytes), &error))
		errx(1, "%s", error->message);
	printf("%.1f\n", 1000.0 * (clock() - start) / CLOCKS_PER_SEC);
	return 0;
}
