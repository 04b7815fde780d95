// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: drummer FILE
 *
 * Calls getppid() from beat(), with short pauses, until FILE exists. Prints a line
 * as it begins, and at the end how often.
 */
#include <stdio.h>
#include <unistd.h>

static __attribute__((noipa)) void beat(void)
{
	getppid();
}

int main(int argc, char **argv)
{
	unsigned long beats = 0;

	if (argc != 2)
		return 2;
	puts("begun");
	fflush(stdout);
	for (; access(argv[1], F_OK); beats++) {
		beat();
		usleep(1000);
	}
	printf("beats %lu\n", beats);
	return 0;
}
