// SPDX-License-Identifier: GPL-2.0
/* Recognises a perf.data, and makes a pipe into a file, which can be read twice. */
#include "record/import/import.h"

#include <fcntl.h>
#include <unistd.h>

#include "record/import/perf_data.h"

#define MAGIC_BYTES 8
#define COPY_BYTES (1 * MIB)

static ssize_t peek_pipe(int fd, char magic[MAGIC_BYTES])
{
	ssize_t size;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	size = TEMP_FAILURE_RETRY(tee(fd, ends[1], MAGIC_BYTES, 0));
	if (size > 0)
		size = read(ends[0], magic, size);
	close(ends[0]);
	close(ends[1]);
	return size;
}

/* No profile begins with any part of either magic. */
bool import_recognises(int fd)
{
	char magic[MAGIC_BYTES];
	ssize_t size = pread(fd, magic, sizeof(magic), 0);

	if (size < 0 && errno == ESPIPE)
		size = peek_pipe(fd, magic);
	return size > 0 && (!memcmp(magic, PERF_DATA_MAGIC, size) ||
			    !memcmp(magic, PERF_DATA_MAGIC_SWAPPED, size));
}

int import_spool(int pipe, GError **error)
{
	const char *directory = g_get_tmp_dir();
	g_autofree char *path =
		g_build_filename(directory, "sprofalyze-XXXXXX", NULL);
	int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
	ssize_t size = -1;

	if (fd >= 0) {
		unlink(path);
		while ((size = TEMP_FAILURE_RETRY(splice(pipe, NULL, fd, NULL,
							 COPY_BYTES, 0))) > 0)
			;
	}
	if (!size)
		return fd;
	fail_errno(
		error,
		"cannot keep it in %s, for which TMPDIR can name another place",
		directory);
	if (fd >= 0)
		close(fd);
	return -1;
}
