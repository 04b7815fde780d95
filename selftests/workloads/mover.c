// SPDX-License-Identifier: GPL-2.0
/*
 * mover whole|part SECONDS: does as a loader of huge pages does, and moves code onto
 * anonymous memory at its own address: its own and libc's. With "part", the first and last
 * pages of each stay. Then it computes in main > qsort > compare.
 */
#include <err.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "stalls.h"

/* Keeps the functions between two of these out of the first and last pages. */
#define PADDING asm(".pushsection .text; .skip 65536; .popsection")

static double seconds;
static struct stalls stalls;

static void move(char *start, size_t size)
{
	void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (copy == MAP_FAILED ||
	    mprotect(memcpy(copy, start, size), size, PROT_READ | PROT_EXEC) ||
	    mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) !=
		    start)
		err(1, "cannot remap");
}

static int move_object(struct dl_phdr_info *info, size_t size, void *margin)
{
	uintptr_t page = getpagesize();

	if (*info->dlpi_name && !strstr(info->dlpi_name, "/libc.so"))
		return 0;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		uintptr_t start = info->dlpi_addr + segment->p_vaddr;
		uintptr_t end = (start + segment->p_memsz + page - 1) & -page;

		start = (start & -page) + *(size_t *)margin;
		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			move((char *)start, end - *(size_t *)margin - start);
	}
	return 0;
}

PADDING;

static FRAME int compare(const void *a, const void *b)
{
	seconds = burn_watched(seconds, &stalls);
	return 0;
}

PADDING;

int main(int argc, char **argv)
{
	size_t margin = argc > 1 && !strcmp(argv[1], "part") ? getpagesize() :
							       0;
	int pair[2] = {};

	seconds = argument(argc, argv, 2, 0.2);
	dl_iterate_phdr(move_object, &margin);
	qsort(pair, 2, sizeof(*pair), compare);
	report_watched("compare", seconds, &stalls);
	return 0;
}
