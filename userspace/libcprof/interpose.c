// SPDX-License-Identifier: GPL-2.0
/* The libc functions that hooks cannot see through. */
#include "libcprof/system.h"

#include <dlfcn.h>
#include <setjmp.h>

#include "libcprof/jumps.h"

/* glibc stores the stack pointer in a jmp_buf mixed with a secret. */
#if defined(__x86_64__)
#define JMP_BUF_SP 6
#define JMP_BUF_ROTATION 17
#define READ_SP "mov %%rsp, %0"
#elif defined(__aarch64__)
#define JMP_BUF_SP 13
#define JMP_BUF_ROTATION 0
#define READ_SP "mov %0, sp"
#else
#error "libcprof does not know this architecture's jmp_buf"
#endif

typedef void jump_fn(jmp_buf env, int val);

/* A static program has no next library, but has these second names. */
extern jump_fn __libc_siglongjmp __attribute__((weak));
extern typeof(dlclose) __dlclose __attribute__((weak));

/* A weak name alone would link nothing in. This one's code needs the first. */
static typeof(pthread_exit) *const links_longjmp
	__attribute__((used)) = pthread_exit;

static struct {
	jump_fn *jump;
	jump_fn *checked_jump;
	typeof(dlclose) *dlclose;
	uintptr_t secret;
	bool found;
} libc;

static uintptr_t stored_sp(const struct __jmp_buf_tag *buffer)
{
	uint64_t word = buffer->__jmpbuf[JMP_BUF_SP];

	return word >> JMP_BUF_ROTATION | word << (-JMP_BUF_ROTATION & 63);
}

static __attribute__((noinline)) uintptr_t find_secret(void)
{
	jmp_buf buffer;
	uintptr_t sp;

	(void)_setjmp(buffer);
	asm volatile(READ_SP : "=r"(sp) : : "memory");
	return stored_sp(buffer) ^ sp;
}

void *cprof_look_up(void *handle, const char *name)
{
	void *symbol = dlsym(handle, name);

	if (!symbol)
		dlerror();
	return symbol;
}

static void *next_or(const char *name, void *fallback)
{
	return cprof_look_up(RTLD_NEXT, name) ?: fallback;
}

void cprof_interpose_init(void)
{
	if (__atomic_load_n(&libc.found, __ATOMIC_ACQUIRE))
		return;
	libc.jump = next_or("siglongjmp", __libc_siglongjmp);
	libc.checked_jump = next_or("__longjmp_chk", libc.jump);
	libc.dlclose = next_or("dlclose", __dlclose);
	libc.secret = find_secret();
	__atomic_store_n(&libc.found, true, __ATOMIC_RELEASE);
}

static __attribute__((noreturn)) void jump(jump_fn *const *real, jmp_buf env,
					   int val)
{
	cprof_interpose_init();
	cprof_jump(JUMP_TO_SETJMP, stored_sp(env) ^ libc.secret);
	(*real)(env, val);
	__builtin_unreachable();
}

/* In glibc these three are one function. */
INTERPOSED void siglongjmp(sigjmp_buf env, int val)
{
	jump(&libc.jump, env, val);
}

INTERPOSED void longjmp(jmp_buf env, int val)
{
	jump(&libc.jump, env, val);
}

INTERPOSED void _longjmp(jmp_buf env, int val)
{
	jump(&libc.jump, env, val);
}

/* What _FORTIFY_SOURCE makes of them. */
INTERPOSED jump_fn __longjmp_chk;

void __longjmp_chk(jmp_buf env, int val)
{
	jump(&libc.checked_jump, env, val);
}

int cprof_dlclose_unseen(void *handle)
{
	cprof_interpose_init();
	return libc.dlclose(handle);
}

/*
 * Another library may take this one's addresses as soon as the loader lets go of
 * its lock, and so before this function has returned.
 */
INTERPOSED int dlclose(void *handle)
{
	int result;

	__atomic_add_fetch(&cprof_unloading, 1, __ATOMIC_SEQ_CST);
	cprof_process_new_version();
	result = cprof_dlclose_unseen(handle);
	cprof_process_new_version();
	__atomic_sub_fetch(&cprof_unloading, 1, __ATOMIC_SEQ_CST);
	return result;
}
