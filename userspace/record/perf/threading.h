/* SPDX-License-Identifier: GPL-2.0 */
/* The recorder's own threads, and how soon they get a CPU. */
#ifndef RECORD_PERF_THREADING_H
#define RECORD_PERF_THREADING_H

#include <glib.h>

/* NULL if there can be no further thread. It takes no signal. */
GThread *threading_start(const char *name, GThreadFunc run, void *data);

/*
 * For the calling thread, which must need very little CPU time: it gets the lowest nice
 * value, if this user may, and a short time slice. From Linux 6.12, that lets it run as
 * soon as it wakes. While it is runnable, its CPU's other threads have that slice too.
 */
void threading_raise_priority(void);

/*
 * Gives thread @tid the lowest nice value, if this user may, until threading_set_nice().
 * The threads and processes that it starts meanwhile do not inherit that.
 */
void threading_hurry(pid_t tid);
void threading_set_nice(int nice);

#endif
