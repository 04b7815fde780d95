// SPDX-License-Identifier: GPL-2.0
#include "record/import/rounds.h"

#include "base/sort.h"
#include "base/units.h"

/* For a file without markers. Past this, the older half is passed on. */
#define MAX_HELD (256 * MIB)

#define CHUNK_BYTES (256 * KIB)

/* Chunks are reused: malloc() would return each round's pages, and fault them in again. */
struct chunk {
	size_t used;
	size_t nr_held;
	uint8_t bytes[CHUNK_BYTES];
};

struct held {
	uint64_t time;
	struct chunk *chunk;
	const struct perf_event_header *record;
};

void rounds_init(struct rounds *rounds, perf_record_fn *take, void *context)
{
	*rounds = (struct rounds){
		.take = take,
		.context = context,
		.held = g_array_new(false, false, sizeof(struct held)),
		.spare = g_ptr_array_new_with_free_func(g_free),
	};
}

static struct chunk *find_room(struct rounds *rounds, size_t size)
{
	GPtrArray *spare = rounds->spare;
	struct chunk *chunk = rounds->filling;

	if (chunk && size <= CHUNK_BYTES - chunk->used)
		return chunk;
	chunk = spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) :
			     g_new(struct chunk, 1);
	chunk->used = 0;
	chunk->nr_held = 0;
	rounds->nr_chunks++;
	rounds->filling = chunk;
	return chunk;
}

static void release(struct rounds *rounds, struct chunk *chunk)
{
	if (--chunk->nr_held)
		return;
	if (chunk == rounds->filling)
		rounds->filling = NULL;
	rounds->nr_chunks--;
	g_ptr_array_add(rounds->spare, chunk);
}

/* @held is sorted. */
static void pass_on(struct rounds *rounds, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct held *held =
			&g_array_index(rounds->held, struct held, i);

		rounds->late += held->time < rounds->passed;
		rounds->passed = MAX(rounds->passed, held->time);
		rounds->take(rounds->context, held->record);
		release(rounds, held->chunk);
	}
	g_array_remove_range(rounds->held, 0, count);
}

void rounds_add(struct rounds *rounds, const struct perf_event_header *record,
		uint64_t time)
{
	struct held held = { .time = time };

	if (!time) {
		rounds->take(rounds->context, record);
		return;
	}
	held.chunk = find_room(rounds, record->size);
	held.record = memcpy(held.chunk->bytes + held.chunk->used, record,
			     record->size);
	held.chunk->used += record->size;
	held.chunk->nr_held++;
	g_array_append_val(rounds->held, held);
	rounds->newest = MAX(rounds->newest, time);
	if (rounds->nr_chunks <= MAX_HELD / CHUNK_BYTES)
		return;
	sort_by_key(rounds->held);
	while (rounds->nr_chunks > MAX_HELD / CHUNK_BYTES / 2)
		pass_on(rounds, (rounds->held->len + 1) / 2);
}

void rounds_next(struct rounds *rounds)
{
	if (rounds->held->len) {
		sort_by_key(rounds->held);
		pass_on(rounds, array_rank(rounds->held, rounds->settled));
	}
	rounds->settled = rounds->newest;
}

void rounds_finish(struct rounds *rounds)
{
	rounds->settled = UINT64_MAX;
	rounds_next(rounds);
	g_array_unref(rounds->held);
	g_ptr_array_unref(rounds->spare);
}
