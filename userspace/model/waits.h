/* SPDX-License-Identifier: GPL-2.0 */
/* What a wait means, for the views. load/wait_kinds.c and load/retries.c find it out. */
#ifndef MODEL_WAITS_H
#define MODEL_WAITS_H

#include "model/model.h"

/* Divides the cause "lock", which has every futex. Any other sample is PLAIN. */
enum wait_kind {
	WAIT_PLAIN,
	WAIT_MUTEX, /* any lock that has a holder, in the kernel or on a file too */
	WAIT_GIL, /* CPython's global interpreter lock */
	WAIT_CONDITION, /* for work: a condition variable, semaphore or queue */
	WAIT_JOIN, /* for a thread to end */
	WAIT_FUTEX, /* nothing tells which of those */
	WAIT_KINDS,
};

/* Whether another thread holds a lock that this one wants. */
static inline bool wait_is_lock(const struct model_sample *wait)
{
	return wait->kind == WAIT_MUTEX || wait->kind == WAIT_GIL;
}

/* Whether it is for a thread or a process to end. */
static inline bool wait_is_join(const struct model_sample *wait)
{
	return wait->kind == WAIT_JOIN || wait->cause == PROF_CAUSE_CHILD;
}

/* Whether only the clock ended it: no later wake-up has claimed it. */
static inline bool wait_timed_out(const struct model_sample *wait)
{
	return wait->flags & PROF_SAMPLE_TIMEOUT;
}

/* Whether the thread chose to let time pass. */
static inline bool wait_is_sleep(const struct model_sample *wait)
{
	return wait->cause == PROF_CAUSE_SLEEP ||
	       (wait_timed_out(wait) && (wait->kind == WAIT_CONDITION ||
					 wait->cause == PROF_CAUSE_POLL));
}

/* Whether it is how a thread with nothing to do waits. One that needs a result may too. */
static inline bool wait_is_idle(const struct model_sample *wait)
{
	return wait->kind == WAIT_CONDITION || wait->cause == PROF_CAUSE_POLL ||
	       wait->cause == PROF_CAUSE_SLEEP;
}

/*
 * When the waker of @wait, which is one of the model's samples, woke the thread. That is
 * after @wait's own time if it is @retried.
 */
uint64_t wait_woken_at(const struct model *model,
		       const struct model_sample *wait);

/* A word that also serves as a JSON key: "mutex". */
const char *wait_kind_name(enum wait_kind kind);

/* The word for people: the cause's, but "lock" only for a lock. */
const char *wait_name(enum prof_cause cause, enum wait_kind kind);

/* What follows a thread's name in a sentence: "waited for a lock", "slept". */
const char *wait_phrase(enum prof_cause cause, enum wait_kind kind);

/* The system call that @stack is in, such as "fsync"; or NULL. */
const char *wait_system_call(const struct model *model, uint32_t stack);

/* @stack without its kernel frames and markers at the leaf; 0 if it has no more. */
uint32_t wait_user_stack(const struct model *model, uint32_t stack);

#endif
