// SPDX-License-Identifier: GPL-2.0
/*
 * AddressSanitizer ends a program in which another library is loaded before its
 * own, in case that one has an allocator. This one has none, and passes on every
 * call that it interposes.
 */
#include "libcprof/system.h"

INTERPOSED const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
