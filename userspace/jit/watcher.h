/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that reads one profiled process's map and jitdump. Its socket
 * brings it packets of struct jit_question, and carries its answers back. When
 * the questions end it reads a last time, answers, and says that it is done.
 */
#ifndef JIT_WATCHER_H
#define JIT_WATCHER_H

#include <sys/types.h>

#include "format/layout.h"
#include "jit/listing.h"

#define JIT_MAX_QUESTIONS 1024 /* in a packet */

/* In place of an address: say when all questions before this one are answered. */
#define JIT_FENCE (1ULL << 63)

enum jit_answer_kind {
	JIT_ANSWER_CODE,
	JIT_ANSWER_WARNING,
	JIT_ANSWER_SO_FAR, /* a warning, for the file that the next fence ends */
	JIT_ANSWER_GROWN, /* by the code's size; see jit_grow_fn */
	JIT_ANSWER_FENCE, /* the rank is that question's time */
	JIT_ANSWER_ENDED, /* its process has; only questions keep it */
	JIT_ANSWER_FAILED, /* and why; nothing follows this */
	JIT_ANSWER_DONE, /* nor this */
	JIT_ANSWER_EXPIRED, /* nor this: it has stopped waiting for questions */
};

/* A packet ends with the text, which it does not terminate. */
struct jit_answer {
	uint64_t kind;
	struct prof_code code;
	char text[PROF_MAX_STRING + 1];
};

struct jit_job {
	uint64_t born;
	uint32_t pid;
	uid_t user; /* see jit_target_find() */
};

/* Call as root, in a new process that then exits. */
void jit_watch(int socket, const struct jit_job *job);

#endif
