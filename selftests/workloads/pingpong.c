// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: pingpong ROUNDS
 * Two processes pass a byte to and fro. Prints how often they were switched out.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static long switches(int who)
{
	struct rusage usage;

	getrusage(who, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

int main(int argc, char **argv)
{
	int there[2], back[2];
	char byte = 0;

	if (argc != 2 || pipe(there) || pipe(back))
		return 2;
	if (!fork()) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 &&
		       write(back[1], &byte, 1) == 1)
			;
		return 0;
	}
	for (long rounds = atol(argv[1]); rounds > 0; rounds--)
		if (write(there[1], &byte, 1) != 1 ||
		    read(back[0], &byte, 1) != 1)
			return 1;
	close(there[1]);
	wait(NULL);
	printf("%ld\n", switches(RUSAGE_SELF) + switches(RUSAGE_CHILDREN));
	return 0;
}
