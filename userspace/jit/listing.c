// SPDX-License-Identifier: GPL-2.0
#include "jit/listing.h"

#include <inttypes.h>
#include <unistd.h>
#include <zlib.h>

#include "base/ranges.h"
#include "base/units.h"
#include "format/layout.h"
#include "jit/parse.h"

#define MAX_FILE_GIB 8
#define MAX_ITEMS 8000000
#define MAX_ADDRESSES 4000000
#define GROWTH_STEP 8192
#define BUFFER_SIZE (4 * (size_t)JIT_MAX_ENTRY)
#define PRINT_BYTES 512
#define NAME_BYTES_PER_ITEM 64 /* so much of names counts as a piece of code */
#define ELLIPSIS "..."

/* A jitdump knows better than a map. */
#define FIRST_RANK(format) ((uint64_t)(format) << 48)

struct item {
	uint64_t since;
	uint64_t settled;
	uint64_t name_at : 48;
	uint64_t name_length : 16;
	uint32_t name_crc;
	uint32_t told; /* in which segment, plus 1 */
};

struct jit_listing {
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
	struct jit_parser parser;
	uint64_t offset; /* of the next entry; may be past the end */
	uint64_t size; /* as last seen */
	uint64_t stale;
	uint32_t print; /* of those @size bytes */
	uint64_t first_rank;
	struct ranges ranges;
	GArray *items; /* numbered as @ranges */

	uint64_t entries;
	uint64_t skipped;
	uint64_t first_skipped;
	uint64_t unreadable; /* names that had gone when they were wanted */
	bool unfinished;
	GArray *found;
	char *buffer;
};

static struct item *item_at(const struct jit_listing *listing, uint32_t number)
{
	return &g_array_index(listing->items, struct item, number);
}

static struct item *found_item(const struct jit_listing *listing, size_t i)
{
	return item_at(listing, g_array_index(listing->found, uint32_t, i));
}

static bool read_name(const struct jit_listing *listing,
		      const struct item *item, char *name)
{
	ssize_t length = item->name_length;

	if (listing->names)
		memcpy(name, listing->names + item->name_at, length);
	else if (pread(listing->fd, name, length, item->name_at) != length)
		return false;
	return crc32(0, (void *)name, length) == item->name_crc;
}

/* A name that has since been overwritten is told as none. */
static void tell_item(struct jit_listing *listing, uint32_t number)
{
	const struct range *range = ranges_at(&listing->ranges, number);
	struct item *item = item_at(listing, number);
	ssize_t length = item->name_length;
	char *name = listing->buffer;
	struct prof_code code = {
		.start = range->start,
		.size = range->size,
		.rank = listing->first_rank + number,
		.since = item->since,
		.settled = item->settled,
		.name = name,
	};

	if (item->told == listing->segment + 1)
		return;
	item->told = listing->segment + 1;
	if (!read_name(listing, item, name)) {
		listing->unreadable++;
		length = 0;
	}
	name[length] = '\0';
	if (length == PROF_MAX_STRING)
		memcpy(name + length - strlen(ELLIPSIS), ELLIPSIS,
		       sizeof(ELLIPSIS));
	listing->tell(listing->context, &code);
}

/*
 * Tells the items from @first on that were in force at @address after @time.
 * Where it is not known just when one came, the one before it is told too.
 */
static void answer(struct jit_listing *listing, uint64_t address, uint64_t time,
		   uint32_t first)
{
	const struct item *unsettled = NULL;
	uint64_t replaced = UINT64_MAX;

	ranges_find(&listing->ranges, address, listing->found);
	for (size_t i = 0; i < listing->found->len; i++) {
		uint32_t number = g_array_index(listing->found, uint32_t, i);
		const struct item *item = item_at(listing, number);

		if (number < first)
			break;
		if (replaced > time && item->since < replaced) {
			replaced = item->since;
			unsettled = item->settled > time ? item : NULL;
			tell_item(listing, number);
		} else if (unsettled && unsettled->name_crc != item->name_crc) {
			unsettled = NULL;
			tell_item(listing, number);
		}
	}
}

static bool report_growth(struct jit_listing *listing, GError **error)
{
	uint64_t size = listing->items->len + g_tree_nnodes(listing->asked) +
			listing->names_size / NAME_BYTES_PER_ITEM;

	while (listing->grow && size >= listing->reported + GROWTH_STEP) {
		listing->reported += GROWTH_STEP;
		if (!listing->grow(listing->context, GROWTH_STEP))
			return fail(error, "there is no room for more");
	}
	return true;
}

bool jit_listing_ask(struct jit_listing *listing,
		     const struct jit_question *question, GError **error)
{
	void *address = (void *)question->address;

	if (g_tree_nnodes(listing->asked) >= MAX_ADDRESSES)
		return fail(error, "over %d addresses were sampled",
			    MAX_ADDRESSES);
	if (!g_tree_lookup_node(listing->asked, address))
		g_tree_insert(listing->asked, address, (void *)question->time);
	listing->segment = question->segment;
	answer(listing, question->address, question->time, 0);
	return report_growth(listing, error);
}

static void answer_again(struct jit_listing *listing, uint32_t first)
{
	g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);

	for (uint32_t i = first; i < listing->items->len; i++) {
		const struct range *range = ranges_at(&listing->ranges, i);
		GTreeNode *node = g_tree_lower_bound(listing->asked,
						     (void *)range->start);

		for (; node; node = g_tree_node_next(node)) {
			void *address = g_tree_node_key(node);

			if ((uint64_t)address - range->start >= range->size)
				break;
			if (g_hash_table_add(done, address))
				answer(listing, (uint64_t)address,
				       (uint64_t)g_tree_node_value(node),
				       first);
		}
	}
}

static void add_item(struct jit_listing *listing, uint64_t start, uint64_t size,
		     const struct item *item)
{
	ranges_add(&listing->ranges, start, size);
	g_array_append_vals(listing->items, item, 1);
}

/* @item has no name, and so marks the place that was left. */
static void move_item(struct jit_listing *listing,
		      const struct jit_entry *entry, struct item item)
{
	struct item moved = {};

	ranges_find(&listing->ranges, entry->from, listing->found);
	if (listing->found->len)
		moved = *found_item(listing, 0);
	add_item(listing, entry->from, entry->size, &item);
	item.name_at = moved.name_at;
	item.name_length = moved.name_length;
	item.name_crc = moved.name_crc;
	add_item(listing, entry->start, entry->size, &item);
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

/* @data is where @entry begins. */
static bool take_entry(struct jit_listing *listing,
		       const struct jit_entry *entry, const char *data,
		       const struct jit_times *times, GError **error)
{
	struct item item = date_entry(entry, times);

	if (listing->items->len >= MAX_ITEMS)
		return fail(error, "it lists over %d pieces of code",
			    MAX_ITEMS);
	listing->entries += !listing->parser.in_long_line;
	switch (entry->kind) {
	case JIT_ENTRY_CODE:
		item.name_at = listing->offset + (entry->name - data);
		item.name_length = MIN(entry->name_length, PROF_MAX_STRING);
		item.name_crc =
			crc32(0, (const void *)entry->name, item.name_length);
		add_item(listing, entry->start, entry->size, &item);
		break;
	case JIT_ENTRY_MOVE:
		move_item(listing, entry, item);
		break;
	case JIT_ENTRY_BAD:
		if (!listing->skipped++)
			listing->first_skipped =
				listing->entries + listing->parser.in_long_line;
		break;
	case JIT_ENTRY_FATAL:
		return fail(error, "it is not a sound jitdump at byte %" PRIu64,
			    listing->offset);
	case JIT_ENTRY_NOTHING:
		break;
	}
	return report_growth(listing, error);
}

static bool read_buffer(struct jit_listing *listing,
			const struct jit_times *times, GError **error)
{
	jit_parse_fn *parse = listing->format == JIT_MAP ? jit_parse_map :
							   jit_parse_dump;
	ssize_t size = pread(listing->fd, listing->buffer,
			     MIN(BUFFER_SIZE, listing->size - listing->offset),
			     listing->offset);

	if (size < 0)
		return fail_errno(error, "cannot read it");
	for (size_t done = 0, length; done < (size_t)size; done += length) {
		const char *data = listing->buffer + done;
		struct jit_entry entry;

		length = parse(&listing->parser, data, size - done, &entry);
		if (!length)
			break;
		if (!take_entry(listing, &entry, data, times, error))
			return false;
		listing->offset += length;
	}
	return true;
}

static bool read_entries(struct jit_listing *listing,
			 const struct jit_times *times, GError **error)
{
	uint64_t before = UINT64_MAX;

	while (listing->offset < listing->size && listing->offset != before) {
		before = listing->offset;
		if (!read_buffer(listing, times, error))
			return false;
	}
	return true;
}

/* Of both ends of the first @size bytes: enough to notice a rewrite. */
static uint32_t take_print(const struct jit_listing *listing, uint64_t size)
{
	uint8_t ends[2][PRINT_BYTES] = {};
	size_t length = MIN(size, PRINT_BYTES);

	if (pread(listing->fd, ends[0], length, 0) < 0 ||
	    pread(listing->fd, ends[1], length, size - length) < 0)
		return listing->print;
	return crc32(0, (void *)ends, sizeof(ends));
}

static void start_over(struct jit_listing *listing, uint64_t stale)
{
	listing->first_rank += listing->items->len;
	g_array_set_size(listing->items, 0);
	ranges_deinit(&listing->ranges);
	ranges_init(&listing->ranges);
	listing->parser = (struct jit_parser){};
	listing->entries = 0;
	listing->skipped = 0;
	listing->stale = stale;
	listing->offset = stale;
	listing->size = stale;
	listing->print = take_print(listing, stale);
}

void jit_listing_open(struct jit_listing *listing, int fd, uint64_t stale)
{
	if (listing->fd >= 0)
		close(listing->fd);
	listing->fd = fd;
	start_over(listing, stale);
}

bool jit_listing_read(struct jit_listing *listing, uint64_t size,
		      const struct jit_times *times, bool last, GError **error)
{
	uint32_t first;
	bool ok;

	if (size > MAX_FILE_GIB * GIB)
		return fail(error, "it is larger than %d GiB", MAX_FILE_GIB);
	if (size < listing->size ||
	    take_print(listing, listing->size) != listing->print)
		start_over(listing, 0);
	first = listing->items->len;
	listing->size = size;
	listing->print = take_print(listing, size);
	ok = read_entries(listing, times, error);
	if (ok && last && listing->offset < size) {
		listing->unfinished = true;
		listing->parser.at_end = true;
		ok = read_entries(listing, times, error);
	}
	answer_again(listing, first);
	return ok;
}

bool jit_listing_close(struct jit_listing *listing, GError **error)
{
	size_t at = 0;
	char *names;

	if (listing->fd < 0)
		return true;
	for (uint32_t i = 0; i < listing->items->len; i++)
		listing->names_size += item_at(listing, i)->name_length;
	names = g_try_malloc0(listing->names_size + 1);
	if (!names)
		return fail(error, "there is no memory for its names");
	if (!report_growth(listing, error)) {
		g_free(names);
		return false;
	}
	for (uint32_t i = 0; i < listing->items->len; i++) {
		struct item *item = item_at(listing, i);

		/* One that is gone will fail its checksum again, if it is wanted. */
		read_name(listing, item, names + at);
		item->name_at = at;
		at += item->name_length;
	}
	listing->names = names;
	close(listing->fd);
	listing->fd = -1;
	return true;
}

char *jit_listing_remarks(const struct jit_listing *listing)
{
	const char *unit = listing->format == JIT_MAP ? "line" : "record";
	g_autoptr(GString) text = g_string_new(NULL);

	if ((listing->fd >= 0 || listing->names) && !listing->size)
		g_string_append(text, "; it was still empty at the end");
	if (listing->stale && listing->stale == listing->size)
		g_string_append(
			text,
			"; it is older than the process, and was not used");
	if (listing->skipped)
		g_string_append_printf(
			text,
			"; skipped %" PRIu64 " of %" PRIu64
			" %ss as malformed, the first being %s %" PRIu64,
			listing->skipped, listing->entries, unit, unit,
			listing->first_skipped);
	if (listing->unfinished)
		g_string_append_printf(
			text,
			"; its last %s is unfinished, so names may be missing or cut short",
			unit);
	if (listing->unreadable)
		g_string_append_printf(
			text,
			"; %" PRIu64
			" of its names were overwritten before they were read",
			listing->unreadable);
	return text->len ? g_strdup(text->str + strlen("; ")) : NULL;
}

static int compare_addresses(const void *a, const void *b)
{
	return ((uint64_t)a > (uint64_t)b) - ((uint64_t)a < (uint64_t)b);
}

struct jit_listing *jit_listing_create(enum jit_format format,
				       jit_tell_fn *tell, void *context)
{
	struct jit_listing *listing = g_new(struct jit_listing, 1);

	*listing = (struct jit_listing){
		.format = format,
		.tell = tell,
		.context = context,
		.asked = g_tree_new(compare_addresses),
		.fd = -1,
		.first_rank = FIRST_RANK(format),
		.items = g_array_new(false, false, sizeof(struct item)),
		.found = g_array_new(false, false, sizeof(uint32_t)),
		.buffer = g_malloc(BUFFER_SIZE),
	};
	ranges_init(&listing->ranges);
	return listing;
}

void jit_listing_on_growth(struct jit_listing *listing, jit_grow_fn *grow)
{
	listing->grow = grow;
}

void jit_listing_destroy(struct jit_listing *listing)
{
	if (listing->fd >= 0)
		close(listing->fd);
	ranges_deinit(&listing->ranges);
	g_tree_unref(listing->asked);
	g_array_unref(listing->items);
	g_array_unref(listing->found);
	g_free(listing->buffer);
	g_free(listing->names);
	g_free(listing);
}
