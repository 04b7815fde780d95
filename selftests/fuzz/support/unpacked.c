// SPDX-License-Identifier: GPL-2.0
#include "fuzz/support/unpacked.h"

#include "format/block.h"
#include "fuzz/support/fuzz.h"

#define SYNC_BYTES (sizeof(PROF_SYNC) - 1)
#define TEXT_BYTES 256

bool unpacked_is(struct cursor in)
{
	const void *sync = cursor_take(&in, SYNC_BYTES);

	return sync && !memcmp(sync, PROF_SYNC, SYNC_BYTES);
}

const struct unpacked_header *unpacked_take(struct cursor *in,
					    struct cursor *payload)
{
	const struct unpacked_header *header;

	cursor_take(in, SYNC_BYTES);
	header = cursor_take(in, sizeof(*header));
	if (!header)
		return NULL;
	*payload = *in;
	in->at = memmem(in->at, cursor_left(in), PROF_SYNC, SYNC_BYTES) ?:
									  in->end;
	payload->end = in->at;
	return header;
}

/* The bytes of one block, each as likely as any other; empty if there is none. */
static struct cursor pick_block(struct cursor in, GRand *random,
				GByteArray *space)
{
	struct cursor picked = {}, payload;
	struct prof_block block;
	int seen = 0;

	while (unpacked_take(&in, &payload)) {
		const uint8_t *start = payload.at;

		for (; prof_block_decode(&block, &payload, space);
		     start = payload.at)
			if (block.count && !g_rand_int_range(random, 0, ++seen))
				picked = cursor_over(start, payload.at - start);
	}
	return picked;
}

/* Small numbers are rows and kinds; those near a power of two overflow. */
static uint64_t pick_number(GRand *random)
{
	uint64_t small = g_rand_int_range(random, 0, 16);

	switch (g_rand_int_range(random, 0, 4)) {
	case 0:
		return ~small;
	case 1:
		return (1ULL << g_rand_int_range(random, 0, 64)) - small % 2;
	default:
		return small;
	}
}

static void mutate_cell(struct prof_block *block, GRand *random,
			char text[TEXT_BYTES])
{
	const struct prof_table *table = &prof_tables[block->table];
	const struct prof_column *column =
		&table->columns[g_rand_int_range(random, 0, table->nr_columns)];
	void *cell =
		block->rows + column->offset +
		g_rand_int_range(random, 0, block->count) * table->row_size;
	uint64_t number = pick_number(random);

	if (column->coding == PROF_CODING_STRING) {
		g_strlcpy(text, *(char **)cell, TEXT_BYTES);
		text[LLVMFuzzerMutate((void *)text, strlen(text),
				      TEXT_BYTES - 1)] = '\0';
		*(char **)cell = text;
	} else if (g_rand_int_range(random, 0, 4)) {
		memcpy(cell, &number, column->size);
	} else {
		LLVMFuzzerMutate(cell, column->size, column->size);
	}
}

size_t unpacked_mutate(uint8_t *data, size_t size, size_t room,
		       unsigned int seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autoptr(GByteArray) space = g_byte_array_new();
	g_autoptr(GByteArray) out = g_byte_array_new();
	struct cursor old = pick_block(cursor_over(data, size), random, space);
	struct prof_block block;
	char text[TEXT_BYTES];

	if (!cursor_left(&old))
		return 0;
	g_byte_array_append(out, data, old.at - data);
	prof_block_decode(&block, &old, space);
	mutate_cell(&block, random, text);
	prof_block_encode(&block, out);
	g_byte_array_append(out, old.end, data + size - old.end);
	if (out->len > room)
		return 0;
	memcpy(data, out->data, out->len);
	return out->len;
}
