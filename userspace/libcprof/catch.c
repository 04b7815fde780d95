// SPDX-License-Identifier: GPL-2.0
/* clang calls no exit hooks while an exception unwinds the stack. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

#include "libcprof/jumps.h"
#include "libcprof/system.h"

#define BEGIN_CATCH "__cxa_begin_catch"

typedef void *begin_catch_fn(void *exception);

INTERPOSED begin_catch_fn __cxa_begin_catch;

static begin_catch_fn *global;

/* Also at start-up, so that a catch seldom has to take the loader's lock. */
static __attribute__((constructor)) void find_global(void)
{
	__atomic_store_n(&global, cprof_look_up(RTLD_NEXT, BEGIN_CATCH),
			 __ATOMIC_RELAXED);
}

/* Looks in a library that is loaded, and in those that it needs. */
static void *look_up_in(const char *path, const char *name)
{
	void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD), *symbol;

	if (!library)
		return NULL;
	symbol = cprof_look_up(library, name);
	cprof_dlclose_unseen(library);
	return symbol;
}

static void *look_up_from(void *address, const char *name)
{
	struct dl_find_object found;

	if (_dl_find_object(address, &found))
		return NULL;
	return look_up_in(found.dlfo_link_map->l_name, name);
}

/*
 * A C program's plugins each have a C++ runtime that is out of RTLD_NEXT's
 * sight. The caller's is the one that has the other half of the pair, unless it
 * leaves linking one to its neighbours.
 */
static begin_catch_fn *find_runtime(void *caller)
{
	if (!__atomic_load_n(&global, __ATOMIC_RELAXED))
		find_global();
	return (void *)__atomic_load_n(&global, __ATOMIC_RELAXED) ?:
		       look_up_from(look_up_from(caller, "__cxa_end_catch"), BEGIN_CATCH) ?:
		       look_up_in("libstdc++.so.6", BEGIN_CATCH) ?:
		       look_up_in("libc++abi.so.1", BEGIN_CATCH);
}

void *__cxa_begin_catch(void *exception)
{
	int error = errno;
	begin_catch_fn *real;

	cprof_jump(JUMP_TO_CATCH, CALLER_SP());
	real = find_runtime(__builtin_return_address(0));
	if (!real)
		abort();
	errno = error;
	return real(exception);
}
