// SPDX-License-Identifier: GPL-2.0
/*
 * Each stack has its own paths, and gets no time while it is switched out. This
 * is not in the static library: a static program would lose libc's function.
 */
#include <dlfcn.h>
#include <ucontext.h>

#include "libcprof/jumps.h"
#include "libcprof/system.h"

static typeof(swapcontext) *real_swapcontext;

static __attribute__((constructor)) void find_swapcontext(void)
{
	real_swapcontext = cprof_look_up(RTLD_NEXT, "swapcontext");
}

INTERPOSED int swapcontext(ucontext_t *oucp, const ucontext_t *ucp)
{
	size_t room = cprof_suspend_count();
	struct frame saved[room + 1];
	size_t count = cprof_suspend(saved, room);
	int result;

	if (!real_swapcontext)
		find_swapcontext();
	result = real_swapcontext(oucp, ucp);
	cprof_resume(saved, count);
	return result;
}
