// SPDX-License-Identifier: GPL-2.0
#include "format/decoder.h"

#include <zstd.h>

/* Pieces change hands in batches, since waking a thread costs as much as a small block. */
#define BATCH_BYTES (512U << 10)
#define BATCHES 4

struct batch {
	GArray *pieces;
	GByteArray *rows; /* of all their blocks */
	bool last;
};

struct prof_decoder {
	/* These belong to @thread while there is one. */
	struct prof_scan *scan;
	ZSTD_DCtx *zstd;
	struct prof_piece chunk; /* the one that is being decoded */
	struct cursor rest; /* its other blocks */
	GError *error;

	/* A batch belongs to whoever took it from a queue. */
	GAsyncQueue *empty;
	GAsyncQueue *full;
	struct batch batches[BATCHES];

	bool ahead;
	GThread *thread;
	struct batch *current;
	size_t next; /* in that */
};

static bool unpack(struct prof_decoder *decoder, const void *packed)
{
	struct prof_piece *chunk = &decoder->chunk;
	size_t size = chunk->header.size;
	void *bytes = g_malloc(MAX(size, 1));

	chunk->payload = g_bytes_new_take(bytes, size);
	if (ZSTD_decompressDCtx(decoder->zstd, bytes, size, packed,
				chunk->header.packed_size) != size)
		return false;
	if (chunk->header.type == PROF_CHUNK_ROWS)
		decoder->rest = cursor_over(bytes, size);
	return true;
}

static bool open_chunk(struct prof_decoder *decoder, struct prof_piece *piece)
{
	struct prof_piece *chunk = &decoder->chunk;
	const void *packed =
		prof_scan_next(decoder->scan, &chunk->header, &decoder->error);
	uint32_t type = chunk->header.type;
	bool sound = true;

	g_clear_pointer(&chunk->payload, g_bytes_unref);
	if (!packed)
		return false;
	chunk->file = decoder->scan->files;
	if (type == PROF_CHUNK_DESCRIPTION || type == PROF_CHUNK_ROWS)
		sound = unpack(decoder, packed);
	*piece = *chunk;
	piece->opens = true;
	piece->malformed = !sound;
	return true;
}

static void take_block(struct prof_decoder *decoder, struct prof_piece *piece,
		       GByteArray *rows)
{
	*piece = decoder->chunk;
	piece->malformed =
		!prof_block_decode_after(&piece->block, &decoder->rest, rows);
	if (piece->malformed)
		cursor_spoil(&decoder->rest);
}

static void fill(struct prof_decoder *decoder, struct batch *batch)
{
	size_t held = 0;

	g_array_set_size(batch->pieces, 0);
	g_byte_array_set_size(batch->rows, 0);
	while (held + batch->rows->len < BATCH_BYTES) {
		struct prof_piece piece;

		if (cursor_left(&decoder->rest)) {
			take_block(decoder, &piece, batch->rows);
		} else if (decoder->scan->wait && batch->pieces->len) {
			/* All must have been handed over before the scan waits. */
			return;
		} else if (open_chunk(decoder, &piece)) {
			held += piece.header.size;
		} else {
			batch->last = true;
			return;
		}
		if (piece.payload)
			g_bytes_ref(piece.payload);
		g_array_append_val(batch->pieces, piece);
		held += sizeof(piece);
	}
}

static void *run_ahead(void *data)
{
	struct prof_decoder *decoder = data;

	for (bool last = false; !last;) {
		struct batch *batch = g_async_queue_pop(decoder->empty);

		fill(decoder, batch);
		last = batch->last;
		g_async_queue_push(decoder->full, batch);
	}
	return NULL;
}

/* An input that ends within the first batch is not worth a thread. Nor need one start. */
static void next_batch(struct prof_decoder *decoder)
{
	decoder->next = 0;
	if (decoder->thread) {
		g_async_queue_push(decoder->empty, decoder->current);
		decoder->current = g_async_queue_pop(decoder->full);
		return;
	}
	fill(decoder, decoder->current);
	if (decoder->ahead && !decoder->current->last)
		decoder->thread =
			g_thread_try_new("decoder", run_ahead, decoder, NULL);
	decoder->ahead = false;
}

const struct prof_piece *prof_decoder_next(struct prof_decoder *decoder)
{
	while (decoder->next == decoder->current->pieces->len) {
		if (decoder->current->last)
			return NULL;
		next_batch(decoder);
	}
	return &g_array_index(decoder->current->pieces, struct prof_piece,
			      decoder->next++);
}

static void clear_piece(void *piece)
{
	g_bytes_unref(((struct prof_piece *)piece)->payload);
}

/* The blocks point into the rows, so those have all the room that they can need. */
static void batch_init(struct batch *batch)
{
	size_t widest = 0;

	for (int table = 1; table < PROF_TABLE_LIMIT; table++)
		widest = MAX(widest, prof_tables[table].row_size);
	batch->rows = g_byte_array_sized_new(BATCH_BYTES +
					     PROF_MAX_BLOCK_ROWS * widest);
	batch->pieces = g_array_new(false, false, sizeof(struct prof_piece));
	g_array_set_clear_func(batch->pieces, clear_piece);
}

struct prof_decoder *prof_decoder_create(struct prof_scan *scan, bool ahead)
{
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	struct prof_decoder *decoder;

	if (!zstd)
		return NULL;
	decoder = g_new(struct prof_decoder, 1);
	*decoder = (struct prof_decoder){
		.scan = scan,
		.zstd = zstd,
		.empty = g_async_queue_new(),
		.full = g_async_queue_new(),
		.ahead = ahead,
		.current = decoder->batches,
	};
	batch_init(decoder->current);
	for (int i = 1; ahead && i < BATCHES; i++) {
		batch_init(&decoder->batches[i]);
		g_async_queue_push(decoder->empty, &decoder->batches[i]);
	}
	return decoder;
}

bool prof_decoder_finish(struct prof_decoder *decoder, GError **error)
{
	bool ok;

	if (decoder->thread)
		g_thread_join(decoder->thread);
	ok = !decoder->error;
	if (!ok)
		g_propagate_error(error, decoder->error);
	for (int i = 0; i < BATCHES && decoder->batches[i].rows; i++) {
		g_array_unref(decoder->batches[i].pieces);
		g_byte_array_unref(decoder->batches[i].rows);
	}
	g_async_queue_unref(decoder->empty);
	g_async_queue_unref(decoder->full);
	ZSTD_freeDCtx(decoder->zstd);
	g_free(decoder);
	return ok;
}
