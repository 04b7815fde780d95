/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that reads one profiled process's map and jitdump. Its socket
 * brings it packets of struct jit_question, and carries its answers back. When
 * the questions end it reads a last time, answers, and says that it is done.
 */
#ifndef RECORD_JIT_JIT_READER_H
#define RECORD_JIT_JIT_READER_H

#include <sys/types.h>

#include "format/layout.h"
#include "helper/helper.h"
#include "record/jit/symbol_index.h"
#include "record/jit/target.h"

#define JIT_MAX_QUESTIONS 1024 /* in a packet */

/*
 * In place of an address: say when all questions before this one are answered. Its time is
 * the fence's number, and its segment the time at which the fence was set.
 */
#define JIT_FENCE (1ULL << 63)

enum jit_answer_kind {
	JIT_ANSWER_CODE,
	JIT_ANSWER_WARNING,
	JIT_ANSWER_SO_FAR, /* a warning, for the file that the next fence ends */
	JIT_ANSWER_GROWN, /* the index grew by code.size; see jit_grow_fn */
	JIT_ANSWER_FENCE, /* code.rank is the fence's number */
	JIT_ANSWER_ENDED, /* the profiled process has ended */
	JIT_ANSWER_FAILED, /* last answer; the text says why */
	JIT_ANSWER_DONE, /* last answer; all was answered */
	JIT_ANSWER_EXPIRED, /* last answer; no question came in time */
};

/* A packet ends with the text, unterminated. A NUL and the code's lines may be part of it. */
struct jit_answer {
	uint64_t kind;
	struct prof_code code;
	char text[2 * (PROF_MAX_STRING + 1)];
};

/* @attacher is of jvm_attach_start(), or NULL. The error's code is EDQUOT for too many. */
struct helper *jit_reader_start(const struct jit_job *job,
				const struct helper *attacher, GError **error);

#endif
