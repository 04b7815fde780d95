/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The processes in which code with no file has been sampled. Each has a watcher
 * (jit/watcher.h), whose answers go to the file as they come. No sample waits
 * for them.
 */
#ifndef RECORD_RUNTIMES_H
#define RECORD_RUNTIMES_H

#include <poll.h>

#include "format/writer.h"
#include "record/device.h"

#define RUNTIMES_MAX_WATCHERS 1024

struct runtimes;

/* Files of @user, and root's, are believed after their process has gone. */
struct runtimes *runtimes_create(struct prof_writer *writer, uid_t user);
void runtimes_destroy(struct runtimes *runtimes);

/* The module's clock has just read @time. In a time namespace, ours differs. */
void runtimes_set_clock(struct runtimes *runtimes, uint64_t time);
void runtimes_set_origin(struct runtimes *runtimes, uint64_t time);
void runtimes_next_segment(struct runtimes *runtimes);

/* The writer is about to leave its file. Each file gets the warnings about it. */
void runtimes_end_file(struct runtimes *runtimes);

/* Until it is set to NULL, @writer gets the answers too, counted from @origin. */
void runtimes_copy_to(struct runtimes *runtimes, struct prof_writer *writer,
		      uint64_t origin);

/* Returns a fence, which is passed once all that has been asked is answered. */
uint64_t runtimes_fence(struct runtimes *runtimes);
bool runtimes_passed(const struct runtimes *runtimes, uint64_t fence);

/* Asks for the names of @address in @sample's process: once a segment is enough. */
void runtimes_ask(struct runtimes *runtimes, const struct sprof_sample *sample,
		  uint64_t address);

/* For a sample that must wait: its process may be gone by the time it is written. */
void runtimes_expect(struct runtimes *runtimes,
		     const struct sprof_sample *sample);

void runtimes_prepare(const struct runtimes *runtimes, struct pollfd *fd);
void runtimes_dispatch(struct runtimes *runtimes, const struct pollfd *fd);
void runtimes_tick(struct runtimes *runtimes);

/* Every sample so far has been written, so the watchers of ended processes may go. */
void runtimes_caught_up(struct runtimes *runtimes);

/* Nothing more will be asked. True once all has been answered, or given up. */
bool runtimes_finish(struct runtimes *runtimes);

/* The first ones. Each is also a note in the file. */
const GPtrArray *runtimes_warnings(const struct runtimes *runtimes);

#endif
