/* SPDX-License-Identifier: GPL-2.0 */
/* One open descriptor: its states, its sources, and their CPUs. */
#ifndef SPROF_SESSION_H
#define SPROF_SESSION_H

#include <linux/mutex.h>

#include "bounds.h"
#include "source/source.h"

/* Bits, so that a set of them can say when an ioctl is allowed. */
enum sprof_state {
	SPROF_NEW = BIT(0),
	SPROF_READY = BIT(1),
	SPROF_RUNNING = BIT(2),
	SPROF_STOPPED = BIT(3),
};

/*
 * @lock covers every ioctl, and so every change of state. Readers take only
 * @read_lock. The hotplug callbacks take neither: they see the session only while
 * it runs, and then its sources do not change.
 */
struct sprof_session {
	struct mutex lock; /* see above */
	enum sprof_state state;
	struct pid_namespace *pid_ns;
	struct sprof_sampler *sampler; /* once it is not new */
	struct list_head running;
	unsigned int nr_triggers;
	struct sprof_trigger triggers[SPROF_MAX_SOURCES];

	struct mutex read_lock; /* one reader at a time */
	unsigned int next_cpu; /* whose ring is read first */
};

int sprof_sessions_init(void);
void sprof_sessions_deinit(void);

struct sprof_session *sprof_session_create(void);
void sprof_session_destroy(struct sprof_session *session);

/* Reads the state without the lock. */
static inline enum sprof_state
sprof_session_state(struct sprof_session *session)
{
	/* Pairs with enter(): what a state implies has been done. */
	return smp_load_acquire(&session->state);
}

/* The ioctls, under the lock and in a state that allows them. */
int sprof_session_setup(struct sprof_session *session,
			const struct sprof_setup *arg);
int sprof_session_add_source(struct sprof_session *session,
			     const struct sprof_source *arg);
int sprof_session_start(struct sprof_session *session);
void sprof_session_stop(struct sprof_session *session);
int sprof_session_stats(struct sprof_session *session, struct sprof_stats *arg);

#endif
