/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the library needs of the system. It runs inside other people's programs,
 * in signal handlers and in their allocators, so it uses neither malloc() nor
 * stdio. Global names have a prefix for the sake of the static library.
 */
#ifndef LIBCPROF_SYSTEM_H
#define LIBCPROF_SYSTEM_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define EXPORTED __attribute__((visibility("default")))
#define COLD __attribute__((cold, noinline))
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* The stack pointer of the function that called this one. */
#define CALLER_SP() ((uintptr_t)__builtin_dwarf_cfa())

/*
 * All but the hooks' usual path runs in a quiet section. No signal handler and
 * no cancellation comes in between, and errno is kept.
 */
struct quiet {
	sigset_t signals;
	int cancel;
	int error;
};

/* Hooks that run meanwhile are in the program's versions of libc functions. */
extern THREAD_LOCAL bool cprof_is_quiet;

void cprof_quiet_begin(struct quiet *quiet);
void cprof_quiet_end(const struct quiet *quiet);

/* Zeroed private memory, or NULL. */
void *cprof_allocate(size_t size);
void cprof_free(void *memory, size_t size);

/* The value of the environment's @entry, if that is the variable @name's. */
const char *cprof_value_of(const char *entry, const char *name);

/* Or NULL. A shell has a getenv() of its own, which knows nothing before main(). */
char **cprof_find_variable(char *const *envp, const char *name);
const char *cprof_variable(char *const *envp, const char *name);

/*
 * The number in the environment variable @name, or @inherited if that is not set;
 * but @otherwise if it is outside the bounds.
 */
uint32_t cprof_setting(const char *name, uint32_t inherited, uint32_t least,
		       uint32_t most, uint32_t otherwise);

/* Writes @number in decimal and a NUL, and returns the NUL's address. */
char *cprof_put_number(char *to, uint64_t number);

#endif
