/* SPDX-License-Identifier: GPL-2.0 */
/* The process's file in shared memory. Callers hold the process's lock. */
#ifndef LIBCPROF_STORE_H
#define LIBCPROF_STORE_H

#include <sprof/calls.h>

#include "libcprof/system.h"

/* What a record is for. Each kind still has room when those before it have none. */
enum store_use {
	STORE_PATH,
	STORE_EXCESS, /* a function below an overflow */
	STORE_THREAD,
	STORE_OVERFLOW, /* there is room for one below every other record */
	STORE_USES,
};

struct store {
	struct cprof_header *header;
	struct cprof_record *records;
	size_t size;
	size_t names_backed; /* bytes that have memory behind them */
	size_t records_backed;
	uint32_t limits[STORE_USES];
};

/* Leaves no descriptor open. */
bool cprof_store_open(struct store *store, const struct cprof_header *model);

/* Returns the record's number, or 0 if there is no room. */
uint32_t cprof_store_record(struct store *store, enum store_use use,
			    const struct cprof_record *record);

/* Adds an object or a function, and returns its offset, or 0 likewise. */
uint32_t cprof_store_name(struct store *store, const void *head, size_t size,
			  const char *text);

/*
 * Caps what this user's ended processes have left in @dir, whose names begin
 * with @prefix. Returns how many went, with those that they had removed.
 */
uint64_t cprof_prune(int dir, const char *prefix);

#endif
