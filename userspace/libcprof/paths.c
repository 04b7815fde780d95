// SPDX-License-Identifier: GPL-2.0
/* Grows the call trees. Callers hold the process's lock. */
#include <unistd.h>

#include "libcprof/shadow.h"

/* Finds or adds the node for @record; 0 if full. Each nesting level has its own. */
static uint32_t child(struct process *process,
		      const struct shadow_stack *shadow, enum store_use use,
		      struct cprof_record record)
{
	struct map_entry entry = {
		.key = (uint64_t)shadow->level << 40 |
		       (uint64_t)record.kind << 32 | record.function,
		.scope = record.parent,
	};
	const struct map_entry *known =
		map_find(&process->children, entry.key, entry.scope);

	if (known)
		return known->value;
	if (record.kind == CPROF_CALL && !record.function)
		return 0;
	entry.value = cprof_store_record(&process->store, use, &record);
	if (entry.value)
		cprof_map_put(&process->children, entry);
	return entry.value;
}

static uint32_t overflow_below(struct process *process,
			       const struct shadow_stack *shadow,
			       uint32_t parent)
{
	struct cprof_record record = { .kind = CPROF_OVERFLOW,
				       .parent = parent };

	return child(process, shadow, STORE_OVERFLOW, record);
}

bool cprof_paths_add_root(struct process *process, struct shadow_stack *shadow)
{
	struct cprof_record thread = { .kind = CPROF_THREAD, .tid = gettid() };
	struct cprof_record cursor = { .kind = CPROF_CURSOR };
	struct store *store = &process->store;
	uint32_t root = cprof_store_record(store, STORE_THREAD, &thread);
	uint32_t number;

	if (!root)
		return false;
	if (shadow->outer)
		cursor.parent = shadow->outer->cursor - store->records;
	cursor.now.node = root;
	cursor.now.since = cprof_ticks(store->header->clock);
	number = cprof_store_record(store, STORE_THREAD, &cursor);

	shadow->thread = shadow->outer ? shadow->outer->thread : root;
	shadow->overflow = overflow_below(process, shadow, shadow->thread);
	shadow->frames->place = (struct place){ root, shadow->thread };
	shadow->header = store->header;
	shadow->clock = store->header->clock;
	shadow->records = store->records;
	shadow->cursor = &store->records[number];
	return number && shadow->overflow;
}

struct place cprof_paths_find(struct process *process,
			      const struct shadow_stack *shadow,
			      uint32_t context, const struct frame *frame)
{
	const struct cprof_record *parent = &shadow->records[context];
	struct cprof_record record = { .kind = CPROF_UNCERTAIN,
				       .parent = context };
	uint32_t node;

	if (!frame->uncertain) {
		record.kind = CPROF_CALL;
		record.function = cprof_function_at(process, frame->function);
	}
	if (parent->kind != CPROF_OVERFLOW) {
		record.depth = parent->kind == CPROF_THREAD ? 1 :
							      parent->depth + 1;
		node = record.depth <= process->max_depth ?
			       child(process, shadow, STORE_PATH, record) :
			       0;
		if (node)
			return (struct place){ node, node };
		record.parent = overflow_below(process, shadow, context) ?:
					shadow->overflow;
	}
	node = child(process, shadow, STORE_EXCESS, record);
	return (struct place){ node ?: record.parent, record.parent };
}
