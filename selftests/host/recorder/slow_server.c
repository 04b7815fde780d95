// SPDX-License-Identifier: GPL-2.0
/* Preloaded, this holds the fork server up before its main(), and then creates $SERVER_GOES_ON. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static __attribute__((constructor)) void hold_up(void)
{
	if (strcmp(program_invocation_name, "sprof-helper"))
		return;
	sleep(1);
	close(creat(getenv("SERVER_GOES_ON"), 0600));
}
