// SPDX-License-Identifier: GPL-2.0
/* faulter: faults 3,000 pages in on one line, and 1,000 on another. */
#include <sys/mman.h>
#include <unistd.h>

#include "burn.h"

/* Between faults, so that sampling each stays within its budget. */
#define ROUNDS 20000

static char *fresh_pages(size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static FRAME void fill(char *many, char *few, size_t page)
{
	for (size_t i = 0; i < 3000; i++) {
		many[i * page] = 1; /* many */
		spin(ROUNDS);
	}
	for (size_t i = 0; i < 1000; i++) {
		few[i * page] = 1; /* few */
		spin(ROUNDS);
	}
}

int main(void)
{
	size_t page = getpagesize();

	/* The burst of faults at the start may have slowed sampling down. */
	for (int i = 0; i < 200; i++) {
		*fresh_pages(page) = 1;
		spin(10 * ROUNDS);
	}
	fill(fresh_pages(3000 * page), fresh_pages(1000 * page), page);
	return 0;
}
