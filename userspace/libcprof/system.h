/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the library needs of the system. It runs inside other people's programs,
 * in signal handlers and in their allocators, so it uses neither malloc() nor
 * stdio. Global names have a prefix for the sake of the static library.
 */
#ifndef LIBCPROF_SYSTEM_H
#define LIBCPROF_SYSTEM_H

#include <limits.h>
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
 * Everything but the hooks' fast path runs in a critical section, which blocks
 * signals and cancellation, and preserves errno.
 */
struct critical {
	sigset_t signals;
	int cancel;
	int error;
};

/*
 * A hook that runs meanwhile comes from the program's own version of a libc
 * function.
 */
extern THREAD_LOCAL bool cprof_in_critical;

void cprof_critical_begin(struct critical *critical);
void cprof_critical_end(const struct critical *critical);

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

/* mapping.c. Which file is mapped where. Callers hold the process's lock. */

struct mapping {
	uint64_t device;
	uint64_t inode;
	char path[PATH_MAX];
};

bool cprof_mapping_at(uintptr_t address, struct mapping *mapping);

/* Opens @path if that is the very file of @mapping; else returns -1. */
int cprof_mapping_open(const struct mapping *mapping, const char *path);

/* interpose.c. Wrappers of the libc functions that hooks cannot see through. */

/* Weak, to give way to a definition that is linked into the same file. */
#define INTERPOSED EXPORTED __attribute__((weak))

/* Finds libc's own functions, since a signal handler could not. */
void cprof_interpose_init(void);

/* As dlsym(), but a failure leaves nothing for the program's dlerror(). */
void *cprof_look_up(void *handle, const char *name);

/* libc's dlclose(), for a handle that is not a library's last. */
int cprof_dlclose_unseen(void *handle);

#endif
