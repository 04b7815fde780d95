// SPDX-License-Identifier: GPL-2.0
/*
 * Adding a row only copies it. A flush codes the rows column by column, in
 * tight loops, and packs them.
 */
#include "format/writer.h"

#include <errno.h>
#include <unistd.h>
#include <zstd.h>

#include "format/block.h"
#include "format/pairs.h"

#define ZSTD_LEVEL 1
/* A Huffman table takes as long to build as a small chunk's samples to code. */
#define SMALL_CHUNK 8192
#define SMALL_ZSTD_LEVEL (-1)
#define CHUNK_TARGET (1U << 20) /* a chunk ends with the block that passes it */
#define SHORTENED "..."

/* The rows of one table that are not yet in the file. */
struct backlog {
	char *rows;
	uint32_t count;
	uint32_t room;
	uint32_t flushed; /* rows of the segment before these */
};

struct prof_writer {
	int fd;
	uint64_t size;
	uint64_t segment_start;
	json_t *description;
	uint64_t recording;
	uint32_t segment;
	uint32_t sequence;
	bool described; /* the segment's description is in the file */

	struct backlog backlogs[PROF_TABLE_LIMIT];
	GStringChunk *strings;
	size_t string_bytes;
	struct pairs stacks;

	ZSTD_CCtx *zstd;
	GByteArray *payload;
	GByteArray *chunk;
};

static inline uint32_t add_row(struct prof_writer *writer,
			       enum prof_table_id table, const void *row,
			       size_t size)
{
	struct backlog *log = &writer->backlogs[table];

	if (log->count == log->room) {
		log->room = MAX(2 * log->room, 64);
		log->rows = g_realloc_n(log->rows, log->room, size);
	}
	memcpy(log->rows + log->count * size, row, size);
	return log->flushed + ++log->count;
}

/* A copy that lasts until the next flush. */
static const char *keep(struct prof_writer *writer, const char *text)
{
	size_t length = text ? strlen(text) : 0;
	size_t kept = MIN(length, PROF_MAX_STRING);
	char *copy;

	if (!length)
		return "";

	copy = g_string_chunk_insert_len(writer->strings, text, kept);
	if (kept < length)
		memcpy(copy + kept - strlen(SHORTENED), SHORTENED,
		       sizeof(SHORTENED));
	writer->string_bytes += kept;
	return copy;
}

uint32_t prof_add_object(struct prof_writer *writer,
			 const struct prof_object *object)
{
	struct prof_object row = *object;

	row.path = keep(writer, row.path);
	row.build_id = keep(writer, row.build_id);
	row.problem = keep(writer, row.problem);
	row.ticket = keep(writer, row.ticket);
	return add_row(writer, PROF_TABLE_OBJECT, &row, sizeof(row));
}

uint32_t prof_add_function(struct prof_writer *writer,
			   const struct prof_function *function)
{
	struct prof_function row = *function;

	row.name = keep(writer, row.name);
	row.file = keep(writer, row.file);
	row.folded = keep(writer, row.folded);
	return add_row(writer, PROF_TABLE_FUNCTION, &row, sizeof(row));
}

uint32_t prof_add_frame(struct prof_writer *writer,
			const struct prof_frame *frame)
{
	return add_row(writer, PROF_TABLE_FRAME, frame, sizeof(*frame));
}

uint32_t prof_add_thread(struct prof_writer *writer,
			 const struct prof_thread *thread)
{
	struct prof_thread row = *thread;

	row.name = keep(writer, row.name);
	row.process = keep(writer, row.process);
	row.cgroup = keep(writer, row.cgroup);
	row.args = keep(writer, row.args);
	return add_row(writer, PROF_TABLE_THREAD, &row, sizeof(row));
}

/* Kept out of line, so that finding a known stack saves no registers. */
static G_GNUC_NO_INLINE uint32_t add_stack(struct prof_writer *writer,
					   uint32_t parent, uint32_t frame)
{
	struct prof_stack row = { parent, frame };

	pairs_intern(&writer->stacks, parent, frame);
	return add_row(writer, PROF_TABLE_STACK, &row, sizeof(row));
}

uint32_t prof_intern_stack(struct prof_writer *writer, uint32_t parent,
			   uint32_t frame)
{
	struct pair pair = { parent, frame };
	uint32_t known = *pairs_slot(&writer->stacks, pair);

	return known ? known : add_stack(writer, parent, frame);
}

void prof_add_sample(struct prof_writer *writer,
		     const struct prof_sample *sample)
{
	add_row(writer, PROF_TABLE_SAMPLE, sample, sizeof(*sample));
}

void prof_add_tally(struct prof_writer *writer, const struct prof_tally *tally)
{
	add_row(writer, PROF_TABLE_TALLY, tally, sizeof(*tally));
}

void prof_add_birth(struct prof_writer *writer, const struct prof_birth *birth)
{
	add_row(writer, PROF_TABLE_BIRTH, birth, sizeof(*birth));
}

void prof_add_note(struct prof_writer *writer, const struct prof_note *note)
{
	struct prof_note row = *note;

	row.text = keep(writer, row.text);
	add_row(writer, PROF_TABLE_NOTE, &row, sizeof(row));
}

void prof_add_code(struct prof_writer *writer, const struct prof_code *code)
{
	struct prof_code row = *code;

	row.name = keep(writer, row.name);
	row.lines = keep(writer, row.lines);
	add_row(writer, PROF_TABLE_CODE, &row, sizeof(row));
}

uint32_t prof_add_covered(struct prof_writer *writer,
			  const struct prof_covered *covered)
{
	return add_row(writer, PROF_TABLE_COVERED, covered, sizeof(*covered));
}

void prof_add_basic_block(struct prof_writer *writer,
			  const struct prof_basic_block *block)
{
	add_row(writer, PROF_TABLE_BASIC_BLOCK, block, sizeof(*block));
}

void prof_add_instruction(struct prof_writer *writer,
			  const struct prof_instruction *instruction)
{
	struct prof_instruction row = *instruction;

	row.mnemonic = keep(writer, row.mnemonic);
	row.operands = keep(writer, row.operands);
	row.target = keep(writer, row.target);
	add_row(writer, PROF_TABLE_INSTRUCTION, &row, sizeof(row));
}

uint32_t prof_writer_segment(const struct prof_writer *writer)
{
	return writer->segment;
}

size_t prof_writer_pending(const struct prof_writer *writer)
{
	size_t bytes = writer->string_bytes;

	for (int table = 1; table < PROF_TABLE_LIMIT; table++)
		bytes += (size_t)writer->backlogs[table].count *
			 prof_tables[table].row_size;
	return bytes;
}

uint64_t prof_writer_size(const struct prof_writer *writer)
{
	return writer->size;
}

uint64_t prof_writer_segment_size(const struct prof_writer *writer)
{
	return writer->size - writer->segment_start;
}

/* If this fails, as on a pipe, readers skip the bytes as damage. */
static bool take_back(int fd, off_t bytes)
{
	off_t end = lseek(fd, -bytes, SEEK_CUR);

	return end >= 0 && !ftruncate(fd, end);
}

static bool append(struct prof_writer *writer, const void *data, size_t size,
		   GError **error)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = write(writer->fd, data + done, size - done);

		if (n >= 0) {
			done += n;
		} else if (errno != EINTR) {
			fail_errno(error, "cannot write the profile");
			if (!take_back(writer->fd, done))
				writer->size += done;
			return false;
		}
	}
	writer->size += size;
	return true;
}

static bool write_chunk(struct prof_writer *writer, enum prof_chunk_type type,
			const void *payload, size_t size, GError **error)
{
	struct prof_chunk_header header = {
		.sync = PROF_SYNC,
		.type = type,
		.recording = writer->recording,
		.segment = writer->segment,
		.sequence = writer->sequence++,
		.size = size,
	};
	size_t packed_size = ZSTD_compressBound(size);
	uint8_t *packed;

	if (packed_size > PROF_MAX_CHUNK)
		return fail(error, "%zu bytes are too many for one chunk",
			    size);

	g_byte_array_set_size(writer->chunk, sizeof(header) + packed_size);
	packed = writer->chunk->data + sizeof(header);
	packed_size = ZSTD_compressCCtx(
		writer->zstd, packed, packed_size, payload, size,
		size < SMALL_CHUNK ? SMALL_ZSTD_LEVEL : ZSTD_LEVEL);
	if (ZSTD_isError(packed_size))
		return fail(error, "cannot compress the profile: %s",
			    ZSTD_getErrorName(packed_size));

	header.packed_size = packed_size;
	header.packed_crc = crc32(0, packed, packed_size);
	header.crc = prof_header_crc(&header);
	memcpy(writer->chunk->data, &header, sizeof(header));
	return append(writer, writer->chunk->data, sizeof(header) + packed_size,
		      error);
}

static bool describe_segment(struct prof_writer *writer, GError **error)
{
	g_autofree char *json = NULL;

	if (writer->described)
		return true;

	json = json_dumps(writer->description, JSON_COMPACT);
	if (!json)
		return fail(error, "the profile's description is not JSON");
	writer->described = write_chunk(writer, PROF_CHUNK_DESCRIPTION, json,
					strlen(json), error);
	return writer->described;
}

static bool write_payload(struct prof_writer *writer, GError **error)
{
	GByteArray *payload = writer->payload;
	bool ok = !payload->len ||
		  write_chunk(writer, PROF_CHUNK_ROWS, payload->data,
			      payload->len, error);

	g_byte_array_set_size(payload, 0);
	return ok;
}

static bool write_table(struct prof_writer *writer, enum prof_table_id table,
			GError **error)
{
	const struct backlog *log = &writer->backlogs[table];
	struct prof_block rest = { table, log->flushed + 1, log->count,
				   log->rows };

	while (rest.count) {
		uint32_t done = prof_block_encode(&rest, writer->payload);

		rest.first += done;
		rest.count -= done;
		rest.rows += (size_t)done * prof_tables[table].row_size;
		if (writer->payload->len >= CHUNK_TARGET &&
		    !write_payload(writer, error))
			return false;
	}
	return true;
}

bool prof_writer_flush(struct prof_writer *writer, GError **error)
{
	bool ok = describe_segment(writer, error);

	for (int table = 1; table < PROF_TABLE_LIMIT; table++) {
		struct backlog *log = &writer->backlogs[table];

		ok = ok && write_table(writer, table, error);
		log->flushed += log->count;
		log->count = 0;
	}
	g_string_chunk_clear(writer->strings);
	writer->string_bytes = 0;
	return ok && write_payload(writer, error);
}

bool prof_writer_next_segment(struct prof_writer *writer, GError **error)
{
	bool ok = prof_writer_flush(writer, error);

	for (int table = 1; table < PROF_TABLE_LIMIT; table++)
		writer->backlogs[table].flushed = 0;
	pairs_deinit(&writer->stacks);
	pairs_init(&writer->stacks);
	writer->segment++;
	writer->segment_start = writer->size;
	writer->sequence = 0;
	writer->described = false;
	return ok;
}

struct prof_writer *prof_writer_create(int fd, json_t *description,
				       GError **error)
{
	struct prof_file_header header = { PROF_MAGIC, PROF_VERSION, 0 };
	struct prof_writer *writer = g_new0(struct prof_writer, 1);

	writer->fd = fd;
	writer->description = json_incref(description);
	writer->recording = (uint64_t)g_random_int() << 32 | g_random_int();
	writer->strings = g_string_chunk_new(16384);
	writer->payload = g_byte_array_new();
	writer->chunk = g_byte_array_new();
	writer->zstd = ZSTD_createCCtx();
	pairs_init(&writer->stacks);

	header.crc = prof_header_crc(&header);
	if (!writer->zstd)
		fail(error, "no memory to compress the profile");
	else if (append(writer, &header, sizeof(header), error) &&
		 describe_segment(writer, error))
		return writer;

	prof_writer_destroy(writer);
	return NULL;
}

/* Others point to @writer, so the two trade places. */
bool prof_writer_next_file(struct prof_writer *writer, int fd,
			   json_t *description, struct prof_writer **rest,
			   GError **error)
{
	struct prof_writer *other = prof_writer_create(fd, description, error);
	struct prof_writer old = *writer;

	if (!other)
		return false;
	*writer = *other;
	*other = old;
	if (rest)
		*rest = other;
	else
		prof_writer_destroy(other);
	return true;
}

void prof_writer_destroy(struct prof_writer *writer)
{
	if (!writer)
		return;

	for (int table = 1; table < PROF_TABLE_LIMIT; table++)
		g_free(writer->backlogs[table].rows);
	pairs_deinit(&writer->stacks);
	ZSTD_freeCCtx(writer->zstd);
	g_byte_array_unref(writer->chunk);
	g_byte_array_unref(writer->payload);
	g_string_chunk_free(writer->strings);
	json_decref(writer->description);
	g_free(writer);
}
