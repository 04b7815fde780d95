/* SPDX-License-Identifier: GPL-2.0 */
/* What the threads of a process share. */
#ifndef LIBCPROF_PROCESS_H
#define LIBCPROF_PROCESS_H

#include <pthread.h>

#include "libcprof/map.h"
#include "libcprof/store.h"

/* The kernel zeroes this in a child, however that was forked. */
struct process {
	/* Changes whenever an address may have come to mean another function. */
	uint64_t version;
	uint64_t session; /* tells a process from its parent; 0 until it starts */
	pthread_mutex_t lock; /* taken in critical sections; protects the rest */
	struct store store; /* its header is NULL if it could not be opened */
	uint32_t max_depth;
	uint32_t nr_threads;
	struct shadow_stack *retired; /* those of threads that have ended */
	struct map names; /* by address + 1 and object, to an offset */
	struct map children; /* see paths.c */
};

/* NULL until the first hook. */
extern struct process *cprof_process;

/* Calls of dlclose() that are under way. */
extern unsigned int cprof_unloading;

/* Takes the lock, and opens the store at first. NULL if there is no memory. */
struct process *cprof_process_lock(void);
void cprof_process_unlock(void);

void cprof_process_new_version(void);

/* In a child. With @in_use, something may yet write to the parent's addresses. */
void cprof_process_leave_parent(bool in_use);

/* The library's own measure of its hooks, which hooks.c makes. */
void cprof_calibrate(struct cprof_header *header);

/*
 * The offset in the store of the function at @address, or 0 if there is no room
 * for it. The caller holds the lock.
 */
uint32_t cprof_function_at(struct process *process, uintptr_t address);

#endif
