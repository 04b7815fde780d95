// SPDX-License-Identifier: GPL-2.0
/* clang calls no exit hooks while an exception unwinds the stack. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>

#include "libcprof/interpose.h"
#include "libcprof/jumps.h"

#define BEGIN_CATCH "__cxa_begin_catch"

typedef void *begin_catch_fn(void *exception);

INTERPOSED begin_catch_fn __cxa_begin_catch;

/* Looks in the library that holds @address, and in those that it needs. */
static void *look_up_from(void *address, const char *name)
{
	struct dl_find_object found;
	void *library, *symbol;

	if (_dl_find_object(address, &found))
		return NULL;
	library = dlopen(found.dlfo_link_map->l_name, RTLD_LAZY | RTLD_NOLOAD);
	if (!library)
		return NULL;
	symbol = cprof_look_up(library, name);
	cprof_dlclose_unseen(library);
	return symbol;
}

/*
 * A C program's plugins each have a C++ runtime that is out of RTLD_NEXT's
 * sight. The caller's is the one that has the other half of the pair.
 */
static begin_catch_fn *find_runtime(void *caller)
{
	static begin_catch_fn *global;
	begin_catch_fn *real = __atomic_load_n(&global, __ATOMIC_RELAXED);

	if (real)
		return real;
	real = cprof_look_up(RTLD_NEXT, BEGIN_CATCH);
	if (real)
		__atomic_store_n(&global, real, __ATOMIC_RELAXED);
	else
		real = look_up_from(look_up_from(caller, "__cxa_end_catch"),
				    BEGIN_CATCH);
	return real;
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
