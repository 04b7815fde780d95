// SPDX-License-Identifier: GPL-2.0
#include "private.h"

#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

bool enter_private_tmp(void)
{
	return !unshare(CLONE_NEWNS) &&
	       !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
	       !mount("tmpfs", "/tmp", "tmpfs", 0, NULL) && !chdir("/tmp");
}
