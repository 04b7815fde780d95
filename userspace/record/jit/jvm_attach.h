/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that asks one JVM for its perf map, as "jcmd PID Compiler.perfmap" does. Its
 * socket brings it one byte for each request, and each gets one reply.
 */
#ifndef RECORD_JIT_JVM_ATTACH_H
#define RECORD_JIT_JVM_ATTACH_H

#include "helper/helper.h"
#include "record/jit/target.h"

#define JVM_TIMEOUT_S 5

enum jvm_request {
	JVM_WRITE_MAP,
	JVM_REMOVE_MAP, /* unless there was one before the first request */
};

enum jvm_result {
	JVM_DONE,
	JVM_NONE, /* the process is no JVM, or not yet */
	JVM_FAILED,
};

struct jvm_reply {
	uint32_t result;
	char problem[400];
};

struct helper *jvm_attach_start(const struct jit_job *job, GError **error);

#endif
