// SPDX-License-Identifier: GPL-2.0
/*
 * Linked only into the portable programs. A static glibc would load the machine's modules
 * for users and character sets, and libdw its debuginfod client. Those are built for
 * another glibc, and can crash the program, so nothing is ever loaded.
 */
#include <nss.h>
#include <stddef.h>

#include "base/portable.h"

bool is_portable(void)
{
	return true;
}

/* The linker's --wrap sends the calls here. */
void *no_dlopen(const char *name, int flags) __asm__("__wrap_dlopen");
void *no_libc_dlopen(const char *name,
		     int flags) __asm__("__wrap___libc_dlopen_mode");

void *no_dlopen(const char *name, int flags)
{
	return NULL;
}

void *no_libc_dlopen(const char *name, int flags)
{
	return NULL;
}

/* The "files" service is built in, but nsswitch.conf need not name it. */
static __attribute__((constructor)) void read_users_from_files(void)
{
	__nss_configure_lookup("passwd", "files");
	__nss_configure_lookup("group", "files");
	__nss_configure_lookup("initgroups", "files");
}
