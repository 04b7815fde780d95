/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The waits that the capture has reported as in progress, until it reports their ends.
 * Each file gets them as OPEN rows, and so has its own part of a long wait.
 */
#ifndef RECORD_RESOLVE_OPEN_WAITS_H
#define RECORD_RESOLVE_OPEN_WAITS_H

#include "record/resolve/samples.h"
#include "record/resolve/waits.h"

struct open_waits;

/* With @on_demand, only open_waits_write_all() writes them. */
struct open_waits *open_waits_create(struct samples *samples,
				     struct objects *objects, struct lru *codes,
				     bool on_demand);
void open_waits_destroy(struct open_waits *open);

/* @wait is OPEN, and has all its frames. */
void open_waits_add(struct open_waits *open, const struct sprof_wait *wait);

/*
 * @wait is WAS_OPEN. Returns the part of it that no earlier file has, as an ordinary
 * wait, which the caller frees.
 */
struct sprof_wait *open_waits_end(struct open_waits *open,
				  const struct sprof_wait *wait);

/* Whether one came before its interpreter was known, since the last call of the second. */
bool open_waits_lack_frames(const struct open_waits *open);
void open_waits_expect_again(struct open_waits *open);

/* The file has ended at the capture's @time. */
void open_waits_cut(struct open_waits *open, uint64_t time);
void open_waits_write_all(struct open_waits *open);

void open_waits_tick(struct open_waits *open);

/* Each takes away what lies on one side of the capture's @time, and its weight. */
void wait_drop_before(struct sprof_wait *wait, uint64_t time);
void wait_drop_after(struct sprof_wait *wait, uint64_t time);

/* Without its copy of the stack and its names. The caller frees it. */
struct sprof_wait *wait_copy(const struct sprof_wait *wait);

#endif
