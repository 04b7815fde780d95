// SPDX-License-Identifier: GPL-2.0
#include "format/reader.h"

#include <zstd.h>

#include "format/block.h"
#include "format/scan.h"

/* Rows that follow each other with none lost between. */
struct run {
	uint32_t first;
	uint32_t count;
	uint32_t index; /* of the first, in the dictionary's @numbers */
};

/* The visitor's numbers for one table's rows. Holes take no memory. */
struct dictionary {
	GArray *runs;
	GArray *numbers;
};

struct reader {
	const struct prof_visitor *visitor;
	void *context;
	struct prof_damage *damage;

	struct prof_scan scan;
	ZSTD_DCtx *zstd;
	GByteArray *payload;
	GByteArray *rows;

	bool begun;
	uint64_t file; /* scan.files, as of @last */
	struct prof_chunk_header last;
	struct dictionary dictionaries[PROF_TABLE_LIMIT];
};

static void begin_recording(struct reader *reader)
{
	if (reader->visitor->begin)
		reader->visitor->begin(reader->context);
}

static struct run *last_run(const struct dictionary *dictionary)
{
	GArray *runs = dictionary->runs;

	return runs->len ? &g_array_index(runs, struct run, runs->len - 1) :
			   NULL;
}

/* Makes room for the rows of @block, unless they came before. */
static bool open_run(struct dictionary *dictionary,
		     const struct prof_block *block)
{
	struct run run = { block->first, 0, dictionary->numbers->len };
	struct run *last = last_run(dictionary);

	if (last && block->first < last->first + last->count)
		return false;
	if (!last || block->first > last->first + last->count)
		g_array_append_val(dictionary->runs, run);
	g_array_set_size(dictionary->numbers, run.index + block->count);
	return true;
}

static uint32_t look_up(struct reader *reader, unsigned int table, uint32_t row)
{
	const struct dictionary *dictionary = &reader->dictionaries[table];
	size_t low = 0, high = dictionary->runs->len;

	while (low < high) {
		size_t middle = (low + high) / 2;
		const struct run *run =
			&g_array_index(dictionary->runs, struct run, middle);

		if (row < run->first)
			high = middle;
		else if (row - run->first >= run->count)
			low = middle + 1;
		else
			return g_array_index(dictionary->numbers, uint32_t,
					     run->index + (row - run->first));
	}
	reader->damage->gaps = true;
	return PROF_ROW_LOST;
}

static uint32_t visit(struct reader *reader, unsigned int table_id, void *row)
{
	const struct prof_table *table = &prof_tables[table_id];
	const struct prof_visitor *visitor = reader->visitor;

	for (unsigned int id = 0; id < table->nr_columns; id++) {
		const struct prof_column *column = &table->columns[id];
		uint32_t *link = row + column->offset;

		if (column->target && *link)
			*link = look_up(reader, column->target, *link);
	}

	switch (table_id) {
	case PROF_TABLE_OBJECT:
		return visitor->object ? visitor->object(reader->context, row) :
					 0;
	case PROF_TABLE_FUNCTION:
		return visitor->function ?
			       visitor->function(reader->context, row) :
			       0;
	case PROF_TABLE_FRAME:
		return visitor->frame ? visitor->frame(reader->context, row) :
					0;
	case PROF_TABLE_STACK:
		return visitor->stack ? visitor->stack(reader->context, row) :
					0;
	case PROF_TABLE_THREAD:
		return visitor->thread ? visitor->thread(reader->context, row) :
					 0;
	case PROF_TABLE_SAMPLE:
		if (visitor->sample)
			visitor->sample(reader->context, row);
		break;
	case PROF_TABLE_TALLY:
		if (visitor->tally)
			visitor->tally(reader->context, row);
		break;
	case PROF_TABLE_NOTE:
		if (visitor->note)
			visitor->note(reader->context, row);
		break;
	case PROF_TABLE_CODE:
		if (visitor->code)
			visitor->code(reader->context, row);
		break;
	case PROF_TABLE_COVERED:
		if (visitor->covered)
			return visitor->covered(reader->context, row);
		break;
	case PROF_TABLE_BASIC_BLOCK:
		if (visitor->basic_block)
			visitor->basic_block(reader->context, row);
		break;
	case PROF_TABLE_INSTRUCTION:
		if (visitor->instruction)
			visitor->instruction(reader->context, row);
		break;
	}
	return 0;
}

static bool visit_block(struct reader *reader, const struct prof_block *block)
{
	struct dictionary *dictionary = &reader->dictionaries[block->table];
	size_t step = prof_tables[block->table].row_size;
	struct run *run;

	if (!open_run(dictionary, block))
		return false;

	/* The run grows a row at a time, so no stack can be its own ancestor. */
	run = last_run(dictionary);
	for (uint32_t i = 0; i < block->count; i++) {
		uint32_t number =
			visit(reader, block->table, block->rows + i * step);

		g_array_index(dictionary->numbers, uint32_t,
			      run->index + run->count++) = number;
	}
	return true;
}

static bool read_rows(struct reader *reader)
{
	struct cursor in =
		cursor_over(reader->payload->data, reader->payload->len);
	struct prof_block block;

	while (cursor_left(&in)) {
		if (!prof_block_decode(&block, &in, reader->rows))
			return false;
		if (block.count && !visit_block(reader, &block))
			return false;
	}
	return true;
}

static bool read_description(struct reader *reader)
{
	json_auto_t *description = json_loadb((char *)reader->payload->data,
					      reader->payload->len, 0, NULL);

	if (!json_is_object(description))
		return false;
	if (reader->visitor->describe)
		reader->visitor->describe(reader->context, description);
	return true;
}

static bool unpack(struct reader *reader,
		   const struct prof_chunk_header *header, const void *packed)
{
	g_byte_array_set_size(reader->payload, header->size);
	return ZSTD_decompressDCtx(reader->zstd, reader->payload->data,
				   header->size, packed,
				   header->packed_size) == header->size;
}

static void forget_dictionaries(struct reader *reader)
{
	for (int table = 1; table < PROF_TABLE_LIMIT; table++) {
		g_array_set_size(reader->dictionaries[table].runs, 0);
		g_array_set_size(reader->dictionaries[table].numbers, 0);
	}
}

/* Moves on to @header's place in the order; false if that is already past. */
static bool follow(struct reader *reader,
		   const struct prof_chunk_header *header)
{
	const struct prof_chunk_header *last = &reader->last;
	uint32_t sequence = 0;

	if (!reader->begun || reader->file != reader->scan.files ||
	    header->recording != last->recording) {
		begin_recording(reader);
		forget_dictionaries(reader);
	} else if (header->segment > last->segment) {
		reader->damage->gaps |= header->segment != last->segment + 1;
		forget_dictionaries(reader);
	} else if (header->segment == last->segment &&
		   header->sequence > last->sequence) {
		sequence = last->sequence + 1;
	} else {
		return false;
	}

	reader->damage->gaps |= header->sequence != sequence;
	reader->begun = true;
	reader->file = reader->scan.files;
	reader->last = *header;
	return true;
}

static bool read_chunk(struct reader *reader,
		       const struct prof_chunk_header *header,
		       const void *packed)
{
	if (!follow(reader, header))
		return false;

	switch (header->type) {
	case PROF_CHUNK_DESCRIPTION:
		return unpack(reader, header, packed) &&
		       read_description(reader);
	case PROF_CHUNK_ROWS:
		return unpack(reader, header, packed) && read_rows(reader);
	default:
		return true;
	}
}

static bool read_chunks(struct reader *reader, GError **error)
{
	struct prof_chunk_header header;
	GError *failure = NULL;
	const void *packed;

	if (!reader->zstd)
		return fail(error, "no memory to unpack it");
	if (!prof_scan_identify(&reader->scan, error))
		return false;
	if (reader->visitor->caught_up) {
		reader->scan.wait = reader->visitor->caught_up;
		reader->scan.context = reader->context;
		reader->scan.at_end = false;
	}

	while ((packed = prof_scan_next(&reader->scan, &header, &failure)))
		if (!read_chunk(reader, &header, packed))
			reader->damage->bytes +=
				sizeof(header) + header.packed_size;
	if (failure) {
		g_propagate_error(error, failure);
		return false;
	}

	if (!reader->begun)
		begin_recording(reader);
	reader->damage->bytes += reader->scan.skipped;
	reader->damage->tail = reader->scan.tail;
	return true;
}

bool prof_read(int fd, const struct prof_visitor *visitor, void *context,
	       struct prof_damage *damage, GError **error)
{
	g_autoptr(GByteArray) payload = g_byte_array_sized_new(1);
	g_autoptr(GByteArray) rows = g_byte_array_new();
	struct reader reader = {
		.visitor = visitor,
		.context = context,
		.damage = damage,
		.zstd = ZSTD_createDCtx(),
		.payload = payload,
		.rows = rows,
	};
	bool ok;

	*damage = (struct prof_damage){};
	prof_scan_init(&reader.scan, fd);
	for (int table = 1; table < PROF_TABLE_LIMIT; table++)
		reader.dictionaries[table] = (struct dictionary){
			g_array_new(false, false, sizeof(struct run)),
			g_array_new(false, false, sizeof(uint32_t)),
		};

	ok = read_chunks(&reader, error);

	for (int table = 1; table < PROF_TABLE_LIMIT; table++) {
		g_array_unref(reader.dictionaries[table].runs);
		g_array_unref(reader.dictionaries[table].numbers);
	}
	prof_scan_deinit(&reader.scan);
	ZSTD_freeDCtx(reader.zstd);
	return ok;
}
