// SPDX-License-Identifier: GPL-2.0
/* Calls through PLTs, indirect functions and the vDSO, from awkward frames. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

static __attribute__((noinline)) void sort_words(int count)
{
	char words[count][8];

	memset(words, 0, sizeof(words));
	qsort(words, count, sizeof(words[0]), compare);
}

int main(int argc, char **argv)
{
	struct timespec now;

	sort_words(argc + 3);
	return clock_gettime(CLOCK_MONOTONIC, &now) || !strlen(argv[0]);
}
