// SPDX-License-Identifier: GPL-2.0
/*
 * catcher SIGNAL: makes the file "ready", waits for that signal and for a second more, and
 * prints how many came.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct timespec second = { 1, 0 };
	int count = 1;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, argc > 1 ? atoi(argv[1]) : SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	close(creat("ready", 0644));
	TEMP_FAILURE_RETRY(sigwaitinfo(&set, NULL));
	while (TEMP_FAILURE_RETRY(sigtimedwait(&set, NULL, &second)) > 0)
		count++;
	printf("%d\n", count);
	return 0;
}
