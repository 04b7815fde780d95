// SPDX-License-Identifier: GPL-2.0
/*
 * lines_dump RECORDED PATH [PLACE...]: looks for the build that the file RECORDED
 * is, as if it had run from PATH. Answers the addresses on standard input in the
 * format of "addr2line -afi".
 */
#include <elfutils/libdwelf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "debuginfo/lines.h"

static void print_frames(struct lines *lines, uint64_t address)
{
	const struct lines_frame *frames;
	size_t count = lines_find(lines, address, &frames);

	printf("0x%016lx\n%s", address, count ? "" : "??\n??:0\n");
	for (size_t i = 0; i < count; i++)
		printf("%s\n%s:%u\n", frames[i].function ?: "??",
		       frames[i].file ?: "??", frames[i].line);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	struct recorded_file file;
	const void *id = NULL;
	struct lines *lines;
	struct stat status;
	ssize_t id_size;
	char line[64];
	Elf *elf;

	if (argc < 3 || stat(argv[1], &status))
		errx(2, "usage: lines_dump RECORDED PATH [PLACE...]");
	elf_version(EV_CURRENT);
	elf = elf_begin(open(argv[1], O_RDONLY), ELF_C_READ, NULL);
	id_size = dwelf_elf_gnu_build_id(elf, &id);
	file = (struct recorded_file){
		.path = argv[2],
		.build_id = id,
		.build_id_size = MAX(id_size, 0),
		.size = status.st_size,
		.mtime_sec = status.st_mtim.tv_sec,
		.mtime_nsec = status.st_mtim.tv_nsec,
	};
	lines = lines_open(&file, (const char *const *)argv + 3, &error);
	elf_end(elf);
	if (!lines) {
		warnx("%s", error->message);
		return 1;
	}
	while (fgets(line, sizeof(line), stdin))
		print_frames(lines, strtoull(line, NULL, 16));
	lines_close(lines);
	return 0;
}
