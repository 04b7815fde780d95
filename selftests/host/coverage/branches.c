// SPDX-License-Identifier: GPL-2.0
/* Stands in for a module. Each argument is a number for choose(). */
#include "branches.h"

volatile int sink;

__attribute__((noinline, cold)) void grumble(void)
{
	sink = -1;
}

__attribute__((noinline)) int choose(int what)
{
	if (what < 0) { /* entry */
		grumble(); /* error */
		return -1;
	}
	for (int i = 0; i < what; i++)
		sink += i;
	if (what > 100)
		sink = halve(what); /* call */
	return what == 7 ? sink : 0; /* either */
}

__attribute__((noinline)) void unused(void)
{
	sink = 2; /* unused */
}

#ifdef PROGRAM
#include <stdlib.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		choose(atoi(argv[i])); /* main */
	return 0;
}
#endif
