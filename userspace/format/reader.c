// SPDX-License-Identifier: GPL-2.0
#include "format/reader.h"

#include "format/decoder.h"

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

	bool begun;
	bool spoilt; /* the rest of this chunk is left out */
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

/* Only damage makes more than one run, so the last has nearly every row. */
static inline const uint32_t *in_last_run(const struct dictionary *dictionary,
					  uint32_t row)
{
	const struct run *run = last_run(dictionary);

	if (!run || row - run->first >= run->count)
		return NULL;
	return &g_array_index(dictionary->numbers, uint32_t,
			      run->index + (row - run->first));
}

static inline void resolve(struct reader *reader, unsigned int table,
			   uint32_t *link)
{
	const uint32_t *number =
		in_last_run(&reader->dictionaries[table], *link);

	if (number)
		*link = *number;
	else if (*link)
		*link = look_up(reader, table, *link);
}

/* Unless this is inlined, gcc finds that it has no effect, and drops the call. */
static __always_inline void prefetch_column(const struct reader *reader,
					    const struct prof_block *block,
					    const struct prof_column *column)
{
	size_t step = prof_tables[block->table].row_size;
	const void *cell = block->rows + column->offset;

	for (uint32_t i = block->count; i--; cell += step)
		__builtin_prefetch(
			in_last_run(&reader->dictionaries[column->target],
				    *(const uint32_t *)cell));
}

/*
 * Resolves the links to other tables a column at a time, so that their cache misses
 * overlap. Returns the column that links to the block's own table; none has two.
 */
static const struct prof_column *resolve_block(struct reader *reader,
					       const struct prof_block *block)
{
	const struct prof_table *table = &prof_tables[block->table];
	const struct prof_column *own = NULL;

	for (unsigned int id = 0; id < table->nr_columns; id++) {
		const struct prof_column *column = &table->columns[id];
		void *cell = block->rows + column->offset;

		if (column->target == PROF_TABLE_STACK ||
		    column->target == PROF_TABLE_FRAME)
			prefetch_column(reader, block, column);
		if (column->target == block->table)
			own = column;
		else if (column->target)
			for (uint32_t i = block->count; i--;
			     cell += table->row_size)
				resolve(reader, column->target, cell);
	}
	return own;
}

static uint32_t visit(struct reader *reader, unsigned int table_id, void *row)
{
	const struct prof_visitor *visitor = reader->visitor;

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
	case PROF_TABLE_BIRTH:
		if (visitor->birth)
			visitor->birth(reader->context, row);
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
	const struct prof_column *own;
	struct run *run;

	if (!open_run(dictionary, block))
		return false;

	/* The run grows a row at a time, so no stack can be its own ancestor. */
	run = last_run(dictionary);
	own = resolve_block(reader, block);
	for (uint32_t i = 0; i < block->count; i++) {
		void *row = block->rows + i * step;
		uint32_t number;

		if (own)
			resolve(reader, block->table, row + own->offset);
		number = visit(reader, block->table, row);
		g_array_index(dictionary->numbers, uint32_t,
			      run->index + run->count++) = number;
	}
	return true;
}

static bool read_description(struct reader *reader, GBytes *payload)
{
	json_auto_t *description = json_loadb(g_bytes_get_data(payload, NULL),
					      g_bytes_get_size(payload), 0,
					      NULL);

	if (!json_is_object(description))
		return false;
	if (reader->visitor->describe)
		reader->visitor->describe(reader->context, description);
	return true;
}

static void forget_dictionaries(struct reader *reader)
{
	for (int table = 1; table < PROF_TABLE_LIMIT; table++) {
		g_array_set_size(reader->dictionaries[table].runs, 0);
		g_array_set_size(reader->dictionaries[table].numbers, 0);
	}
}

/* Moves on to @chunk's place in the order; false if that is already past. */
static bool follow(struct reader *reader, const struct prof_piece *chunk)
{
	const struct prof_chunk_header *header = &chunk->header;
	const struct prof_chunk_header *last = &reader->last;
	uint32_t sequence = 0;

	if (!reader->begun || reader->file != chunk->file ||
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
	reader->file = chunk->file;
	reader->last = *header;
	return true;
}

static bool read_piece(struct reader *reader, const struct prof_piece *piece)
{
	if ((piece->opens && !follow(reader, piece)) || piece->malformed)
		return false;
	if (piece->header.type == PROF_CHUNK_DESCRIPTION)
		return read_description(reader, piece->payload);
	return !piece->block.count || visit_block(reader, &piece->block);
}

static bool read_chunks(struct reader *reader, GError **error)
{
	const struct prof_piece *piece;
	struct prof_decoder *decoder;

	if (!prof_scan_identify(&reader->scan, error))
		return false;
	if (reader->visitor->caught_up) {
		reader->scan.wait = reader->visitor->caught_up;
		reader->scan.context = reader->context;
		reader->scan.at_end = false;
	}

	decoder = prof_decoder_create(
		&reader->scan, reader->visitor->threaded && !reader->scan.wait);
	if (!decoder)
		return fail(error, "no memory to unpack it");
	while ((piece = prof_decoder_next(decoder))) {
		if (reader->spoilt && !piece->opens)
			continue;
		reader->spoilt = !read_piece(reader, piece);
		if (reader->spoilt)
			reader->damage->bytes += sizeof(piece->header) +
						 piece->header.packed_size;
	}
	if (!prof_decoder_finish(decoder, error))
		return false;

	if (!reader->begun)
		begin_recording(reader);
	reader->damage->bytes += reader->scan.skipped;
	reader->damage->tail = reader->scan.tail;
	return true;
}

bool prof_read(int fd, const struct prof_visitor *visitor, void *context,
	       struct prof_damage *damage, GError **error)
{
	struct reader reader = {
		.visitor = visitor,
		.context = context,
		.damage = damage,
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
	return ok;
}
