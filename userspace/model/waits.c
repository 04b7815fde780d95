// SPDX-License-Identifier: GPL-2.0
#include "model/waits.h"

uint64_t wait_woken_at(const struct model *model,
		       const struct model_sample *wait)
{
	size_t index = wait - model_sample(model, 0);

	if (!wait->retried)
		return wait->time;
	return model_sample(model, number_of(model->last_tries,
					     GSIZE_TO_POINTER(index)))
		->time;
}

const char *wait_kind_name(enum wait_kind kind)
{
	static const char *const names[WAIT_KINDS] = {
		[WAIT_PLAIN] = "none", [WAIT_MUTEX] = "mutex",
		[WAIT_GIL] = "gil",    [WAIT_CONDITION] = "condition",
		[WAIT_JOIN] = "join",  [WAIT_FUTEX] = "futex",
	};

	return names[kind];
}

const char *wait_name(enum prof_cause cause, enum wait_kind kind)
{
	return kind > WAIT_MUTEX ? wait_kind_name(kind) :
				   model_cause_name(cause);
}

const char *wait_phrase(enum prof_cause cause, enum wait_kind kind)
{
	static const char *const of_kinds[WAIT_KINDS] = {
		[WAIT_GIL] = "waited for the GIL",
		[WAIT_CONDITION] = "waited for work or a condition",
		[WAIT_JOIN] = "waited for a thread to end",
		[WAIT_FUTEX] = "waited on a futex",
	};
	static const char *const of_causes[PROF_CAUSE_LIMIT] = {
		[PROF_CAUSE_NONE] = "ran",
		[PROF_CAUSE_RUNQUEUE] = "waited for a CPU",
		[PROF_CAUSE_FILE] = "waited for file I/O",
		[PROF_CAUSE_NETWORK] = "waited on a socket",
		[PROF_CAUSE_LOCK] = "waited for a lock",
		[PROF_CAUSE_PIPE] = "waited on a pipe",
		[PROF_CAUSE_CHILD] = "waited for a child process",
		[PROF_CAUSE_SLEEP] = "slept",
		[PROF_CAUSE_POLL] = "waited for events",
		[PROF_CAUSE_PAGING] = "waited for paging",
		[PROF_CAUSE_OTHER] = "waited in the kernel",
		[PROF_CAUSE_THROTTLED] = "was throttled",
		[PROF_CAUSE_UNKNOWN] = "waited for an unknown cause",
	};

	return of_kinds[kind] ?: of_causes[cause];
}

static const char *call_of_entry(const char *symbol)
{
	static const char *const prefixes[] = {
		"__x64_sys_", "__arm64_sys_", "__ia32_sys_",
		"__se_sys_",  "__do_sys_",    "__ia32_compat_sys_",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(symbol, prefixes[i]))
			return symbol + strlen(prefixes[i]);
	/* The entries of read() and write() jump here, and leave no frame. */
	return g_str_has_prefix(symbol, "ksys_") ? symbol + strlen("ksys_") :
						   NULL;
}

const char *wait_system_call(const struct model *model, uint32_t stack)
{
	uint32_t user = wait_user_stack(model, stack);
	const char *call = NULL;

	for (; stack != user; stack = model_stack(model, stack)->parent)
		call = call_of_entry(model_base_name(model, model_leaf(model, stack))) ?:
			       call;
	return call ? model_format(model, "%.*s", (int)strcspn(call, "."),
				   call) :
		      NULL;
}

uint32_t wait_user_stack(const struct model *model, uint32_t stack)
{
	for (; stack; stack = model_stack(model, stack)->parent) {
		uint32_t leaf = model_leaf(model, stack);

		if (!model_in_kernel(model, leaf) &&
		    model_function(model, leaf)->kind != MODEL_FUNCTION_MARKER)
			break;
	}
	return stack;
}
