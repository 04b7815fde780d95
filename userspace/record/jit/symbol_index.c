// SPDX-License-Identifier: GPL-2.0
#include "record/jit/symbol_index.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "base/ranges.h"
#include "base/sort.h"
#include "base/units.h"
#include "format/layout.h"
#include "record/jit/jitdump_lines.h"

#define MAX_FILE_GIB 8
#define MAX_ITEMS 8000000
#define MAX_ADDRESSES 4000000
#define GROWTH_STEP 8192
#define BUFFER_SIZE (4 * (size_t)JIT_MAX_ENTRY)
#define FINGERPRINT_BYTES 512
#define NAME_BYTES_PER_ITEM 64 /* bytes of names that count as one item */
#define ELLIPSIS "..."

/* A jitdump's names override all others, and those of a perf map none. */
static const uint64_t first_ranks[] = {
	[JIT_MAP] = 0,
	[JIT_ROWS] = 1ULL << 47,
	[JIT_DUMP] = 1ULL << 48,
};

struct item {
	uint64_t since;
	uint64_t settled;
	uint64_t name_at : 48;
	uint64_t name_length : 16;
	uint32_t name_crc;
	uint32_t told; /* the segment that it was last reported in, plus 1 */
	const char *lines; /* or NULL */
};

struct jit_index {
	enum jit_format format;
	jit_tell_fn *tell;
	jit_grow_fn *grow;
	void *context;
	uint32_t reported; /* to @grow; memory that was freed is still held */
	GTree *asked; /* each address leads to its question's time */
	uint32_t segment;

	int fd;
	char *names; /* once the file is closed, the items point into these */
	size_t names_size;
	GByteArray *line_record; /* that waits for its code */
	GStringChunk *line_tables;
	size_t lines_size;
	struct v8_owners *owners;
	struct jit_parser parser;
	uint64_t offset; /* of the next entry; may be past the end */
	uint64_t size; /* as last seen */
	uint64_t stale;
	uint32_t fingerprint; /* of those @size bytes */
	uint64_t first_rank;
	struct ranges ranges;
	GArray *items; /* numbered as @ranges */

	uint64_t entries;
	uint64_t skipped;
	uint64_t first_skipped;
	uint64_t unreadable; /* names that had gone when they were wanted */
	bool unfinished;
	bool cut_short; /* likewise, or amid bytes that are not needed */
	GArray *found;
	char *buffer;
};

static struct item *item_at(const struct jit_index *index, uint32_t number)
{
	return &g_array_index(index->items, struct item, number);
}

static bool read_name(const struct jit_index *index, const struct item *item,
		      char *name)
{
	ssize_t length = item->name_length;

	if (index->names)
		memcpy(name, index->names + item->name_at, length);
	else if (pread(index->fd, name, length, item->name_at) != length)
		return false;
	return crc32(0, (void *)name, length) == item->name_crc;
}

/* Reports an item once per segment. If its name was overwritten, the name is empty. */
static void tell_item(struct jit_index *index, uint32_t number)
{
	const struct range *range = ranges_at(&index->ranges, number);
	struct item *item = item_at(index, number);
	ssize_t length = item->name_length;
	char *name = index->buffer;
	struct prof_code code = {
		.start = range->start,
		.size = range->size,
		.rank = index->first_rank + number,
		.since = item->since,
		.settled = item->settled,
		.name = name,
		.lines = item->lines,
	};

	if (item->told == index->segment + 1)
		return;
	item->told = index->segment + 1;
	if (!read_name(index, item, name)) {
		index->unreadable++;
		length = 0;
	}
	name[length] = '\0';
	if (length == PROF_MAX_STRING)
		memcpy(name + length - strlen(ELLIPSIS), ELLIPSIS,
		       sizeof(ELLIPSIS));
	index->tell(index->context, &code);
}

/*
 * Reports the items, numbered @first or later, that were at @address after @time. If the
 * time of one is uncertain, the item that it replaced is reported too.
 */
static void answer(struct jit_index *index, uint64_t address, uint64_t time,
		   uint32_t first)
{
	const struct item *unsettled = NULL;
	uint64_t replaced = UINT64_MAX;

	ranges_find(&index->ranges, address, index->found);
	for_each_item(const uint32_t, number, index->found) {
		const struct item *item = item_at(index, *number);

		if (*number < first)
			break;
		if (replaced > time && item->since < replaced) {
			replaced = item->since;
			unsettled = item->settled > time ? item : NULL;
			tell_item(index, *number);
		} else if (unsettled && unsettled->name_crc != item->name_crc) {
			unsettled = NULL;
			tell_item(index, *number);
		}
	}
}

static bool report_growth(struct jit_index *index, GError **error)
{
	uint64_t size =
		index->items->len + g_tree_nnodes(index->asked) +
		v8_owners_count(index->owners) +
		(index->names_size + index->lines_size) / NAME_BYTES_PER_ITEM;

	while (index->grow && size >= index->reported + GROWTH_STEP) {
		index->reported += GROWTH_STEP;
		if (!index->grow(index->context, GROWTH_STEP))
			return fail(error, "there is no room for more");
	}
	return true;
}

bool jit_index_ask(struct jit_index *index, const struct jit_question *question,
		   GError **error)
{
	void *address = (void *)question->address;

	if (g_tree_nnodes(index->asked) >= MAX_ADDRESSES)
		return fail(error, "over %d addresses were sampled",
			    MAX_ADDRESSES);
	if (!g_tree_lookup_node(index->asked, address))
		g_tree_insert(index->asked, address, (void *)question->time);
	index->segment = question->segment;
	answer(index, question->address, question->time, 0);
	return report_growth(index, error);
}

static void answer_again(struct jit_index *index, uint32_t first)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	for (uint32_t i = first; i < index->items->len; i++) {
		const struct range *range = ranges_at(&index->ranges, i);
		GTreeNode *node =
			g_tree_lower_bound(index->asked, (void *)range->start);

		for (; node; node = g_tree_node_next(node)) {
			void *address = g_tree_node_key(node);

			if ((uint64_t)address - range->start >= range->size)
				break;
			if (g_hash_table_add(done, address))
				answer(index, (uint64_t)address,
				       (uint64_t)g_tree_node_value(node),
				       first);
		}
	}
}

static void add_item(struct jit_index *index, uint64_t start, uint64_t size,
		     const struct item *item)
{
	ranges_add(&index->ranges, start, size);
	g_array_append_vals(index->items, item, 1);
}

/* Adds the nameless @item at the old address, and the moved name at the new one. */
static void move_item(struct jit_index *index, const struct jit_entry *entry,
		      struct item item)
{
	struct item moved = {};

	ranges_find(&index->ranges, entry->from, index->found);
	if (index->found->len)
		moved = *item_at(index,
				 g_array_index(index->found, uint32_t, 0));
	add_item(index, entry->from, entry->size, &item);
	item.name_at = moved.name_at;
	item.name_length = moved.name_length;
	item.name_crc = moved.name_crc;
	item.lines = moved.lines;
	add_item(index, entry->start, entry->size, &item);
}

/* A time outside the process's life is from some other clock. */
static struct item date_entry(const struct jit_entry *entry,
			      const struct jit_times *times)
{
	uint64_t time = entry->time - times->offset;

	if (entry->time && time >= times->born &&
	    time <= times->settled + NS_PER_S)
		return (struct item){ .since = time };
	return (struct item){ .since = times->since,
			      .settled = times->settled };
}

static const char *take_lines(struct jit_index *index,
			      const struct jit_entry *code)
{
	GByteArray *record = index->line_record;
	g_autofree char *table = NULL;

	if (record->len || index->parser.v8)
		table = jitdump_line_table(index->parser.v8 ? index->owners :
							      NULL,
					   record->data, record->len, code);
	g_byte_array_set_size(record, 0);
	if (!table)
		return NULL;
	index->lines_size += strlen(table);
	return g_string_chunk_insert(index->line_tables, table);
}

static bool check_room(const struct jit_index *index, GError **error)
{
	return index->items->len < MAX_ITEMS ||
	       fail(error, "it lists over %d pieces of code", MAX_ITEMS);
}

/* @data is where @entry begins. */
static bool take_entry(struct jit_index *index, const struct jit_entry *entry,
		       const char *data, const struct jit_times *times,
		       GError **error)
{
	struct item item = date_entry(entry, times);

	if (!check_room(index, error))
		return false;
	index->entries += !index->parser.in_long_line;
	switch (entry->kind) {
	case JIT_ENTRY_CODE:
		item.name_at = index->offset + (entry->name - data);
		item.name_length = MIN(entry->name_length, PROF_MAX_STRING);
		item.name_crc =
			crc32(0, (const void *)entry->name, item.name_length);
		item.lines = take_lines(index, entry);
		add_item(index, entry->start, entry->size, &item);
		break;
	case JIT_ENTRY_LINES:
		g_byte_array_set_size(index->line_record, 0);
		g_byte_array_append(index->line_record, entry->lines,
				    entry->lines_size);
		break;
	case JIT_ENTRY_MOVE:
		move_item(index, entry, item);
		break;
	case JIT_ENTRY_BAD:
		if (!index->skipped++)
			index->first_skipped =
				index->entries + index->parser.in_long_line;
		break;
	case JIT_ENTRY_FATAL:
		return fail(error, "it is not a sound jitdump at byte %" PRIu64,
			    index->offset);
	case JIT_ENTRY_NOTHING:
		break;
	}
	return report_growth(index, error);
}

static bool read_buffer(struct jit_index *index, const struct jit_times *times,
			GError **error)
{
	jit_parse_fn *parse = index->format == JIT_MAP ? jit_parse_map :
							 jit_parse_dump;
	ssize_t size = pread(index->fd, index->buffer,
			     MIN(BUFFER_SIZE, index->size - index->offset),
			     index->offset);

	if (size < 0)
		return fail_errno(error, "cannot read it");
	for (size_t done = 0, length; done < (size_t)size; done += length) {
		const char *data = index->buffer + done;
		struct jit_entry entry;

		length = parse(&index->parser, data, size - done, &entry);
		if (!length)
			break;
		if (!take_entry(index, &entry, data, times, error))
			return false;
		index->offset += length;
	}
	return true;
}

static bool read_entries(struct jit_index *index, const struct jit_times *times,
			 GError **error)
{
	uint64_t before = UINT64_MAX;

	while (index->offset < index->size && index->offset != before) {
		before = index->offset;
		if (!read_buffer(index, times, error))
			return false;
	}
	return true;
}

/* A checksum of both ends of the first @size bytes: enough to notice a rewrite. */
static uint32_t take_fingerprint(const struct jit_index *index, uint64_t size)
{
	uint8_t ends[2][FINGERPRINT_BYTES] = {};
	size_t length = MIN(size, FINGERPRINT_BYTES);

	if (pread(index->fd, ends[0], length, 0) < 0 ||
	    pread(index->fd, ends[1], length, size - length) < 0)
		return index->fingerprint;
	return crc32(0, (void *)ends, sizeof(ends));
}

static void start_over(struct jit_index *index, uint64_t stale)
{
	index->first_rank += index->items->len;
	g_array_set_size(index->items, 0);
	ranges_deinit(&index->ranges);
	ranges_init(&index->ranges);
	index->parser = (struct jit_parser){};
	index->entries = 0;
	index->skipped = 0;
	index->stale = stale;
	index->offset = stale;
	index->size = stale;
	index->fingerprint = take_fingerprint(index, stale);
}

void jit_index_open(struct jit_index *index, int fd, uint64_t stale)
{
	if (index->fd >= 0)
		close(index->fd);
	index->fd = fd;
	start_over(index, stale);
}

bool jit_index_read(struct jit_index *index, uint64_t size,
		    const struct jit_times *times, bool last, GError **error)
{
	uint32_t first;
	bool ok;

	if (size > MAX_FILE_GIB * GIB)
		return fail(error, "it is larger than %d GiB", MAX_FILE_GIB);
	if (size < index->size ||
	    take_fingerprint(index, index->size) != index->fingerprint)
		start_over(index, 0);
	first = index->items->len;
	index->size = size;
	index->fingerprint = take_fingerprint(index, size);
	ok = read_entries(index, times, error);
	index->cut_short = last && index->offset != size;
	if (ok && last && index->offset < size) {
		index->unfinished = true;
		index->parser.at_end = true;
		ok = read_entries(index, times, error);
	}
	answer_again(index, first);
	return ok;
}

bool jit_index_add(struct jit_index *index, const GArray *rows, GError **error)
{
	uint32_t first = index->items->len;
	size_t room = index->names_size + 1;

	for_each_item(const struct prof_code, row, rows)
		room += strnlen(row->name, PROF_MAX_STRING);
	index->names = g_realloc(index->names, room);
	for_each_item(const struct prof_code, row, rows) {
		size_t length = strnlen(row->name, PROF_MAX_STRING);
		struct item item = {
			.since = row->since,
			.settled = row->settled,
			.name_at = index->names_size,
			.name_length = length,
			.name_crc = crc32(0, (const void *)row->name, length),
		};

		if (!check_room(index, error))
			return false;
		memcpy(index->names + index->names_size, row->name, length);
		index->names_size += length;
		add_item(index, row->start, row->size, &item);
	}
	answer_again(index, first);
	return report_growth(index, error);
}

bool jit_index_close(struct jit_index *index, GError **error)
{
	size_t at = 0;
	char *names;

	if (index->fd < 0)
		return true;
	for_each_item(const struct item, item, index->items)
		index->names_size += item->name_length;
	names = g_try_malloc0(index->names_size + 1);
	if (!names)
		return fail(error, "there is no memory for its names");
	if (!report_growth(index, error)) {
		g_free(names);
		return false;
	}
	for_each_item(struct item, item, index->items) {
		/* One that is gone will fail its checksum again, if it is wanted. */
		read_name(index, item, names + at);
		item->name_at = at;
		at += item->name_length;
	}
	index->names = names;
	close(index->fd);
	index->fd = -1;
	return true;
}

bool jit_index_lags(const struct jit_index *index)
{
	return (index->fd >= 0 || index->names) &&
	       (!index->size || (index->parser.v8 && index->cut_short));
}

char *jit_index_remarks(const struct jit_index *index)
{
	const char *unit = index->format == JIT_MAP ? "line" : "record";
	g_autoptr(GString) text = g_string_new(NULL);

	if ((index->fd >= 0 || index->names) && !index->size)
		g_string_append(text, "; it was still empty at the end");
	if (index->stale && index->stale == index->size)
		g_string_append(
			text,
			"; it is older than the process, and was not used");
	if (index->skipped)
		g_string_append_printf(
			text,
			"; skipped %" PRIu64 " of %" PRIu64
			" %ss as malformed, the first being %s %" PRIu64,
			index->skipped, index->entries, unit, unit,
			index->first_skipped);
	if (index->unfinished)
		g_string_append_printf(
			text,
			"; its last %s is unfinished, so names may be missing or cut short",
			unit);
	if (index->unreadable)
		g_string_append_printf(
			text,
			"; %" PRIu64
			" of its names were overwritten before they were read",
			index->unreadable);
	return text->len ? g_strdup(text->str + strlen("; ")) : NULL;
}

static int compare_addresses(const void *a, const void *b)
{
	return ((uint64_t)a > (uint64_t)b) - ((uint64_t)a < (uint64_t)b);
}

struct jit_index *jit_index_create(enum jit_format format, jit_tell_fn *tell,
				   jit_grow_fn *grow, void *context)
{
	struct jit_index *index = g_new(struct jit_index, 1);

	*index = (struct jit_index){
		.format = format,
		.tell = tell,
		.grow = grow,
		.context = context,
		.asked = g_tree_new(compare_addresses),
		.fd = -1,
		.first_rank = first_ranks[format],
		.owners = v8_owners_create(),
		.line_record = g_byte_array_new(),
		.line_tables = g_string_chunk_new(BUFSIZ),
		.items = g_array_new(false, false, sizeof(struct item)),
		.found = g_array_new(false, false, sizeof(uint32_t)),
		.buffer = g_malloc(BUFFER_SIZE),
	};
	ranges_init(&index->ranges);
	return index;
}

void jit_index_destroy(struct jit_index *index)
{
	if (index->fd >= 0)
		close(index->fd);
	ranges_deinit(&index->ranges);
	g_tree_unref(index->asked);
	g_array_unref(index->items);
	g_array_unref(index->found);
	g_free(index->buffer);
	g_free(index->names);
	v8_owners_destroy(index->owners);
	g_byte_array_unref(index->line_record);
	g_string_chunk_free(index->line_tables);
	g_free(index);
}
