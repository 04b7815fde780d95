// SPDX-License-Identifier: GPL-2.0
/* The input is read as a perf map and as a jitdump, whole and while it grows. */
#include <unistd.h>

#include "base/units.h"
#include "fuzz/support/fuzz.h"
#include "record/jit/parse.h"
#include "record/jit/symbol_index.h"

#define MAX_QUESTIONS 16

/* As much of the file as has been written, and how far the parser has come. */
struct digest_job {
	jit_parse_fn *parse;
	struct jit_parser parser;
	uint64_t offset;
	bool given_up;
	GArray *entries; /* a name is an offset in the file */
};

static void check_entry(const struct jit_entry *entry, const char *data,
			size_t size)
{
	if (entry->kind != JIT_ENTRY_CODE && entry->kind != JIT_ENTRY_MOVE)
		return;
	require(entry->start + entry->size > entry->start);
	if (entry->kind == JIT_ENTRY_MOVE)
		return;
	require(entry->name >= data);
	require(entry->name + entry->name_length <= data + size);
	require(!memchr(entry->name, 0, entry->name_length));
}

static void read_to(struct digest_job *r, const uint8_t *data, size_t size)
{
	g_autofree char *file = g_memdup2(data, size);

	while (r->offset < size && !r->given_up) {
		size_t left = size - r->offset, length;
		const char *at = file + r->offset;
		struct jit_entry entry;

		length = r->parse(&r->parser, at, left, &entry);
		if (!length) {
			require(left < JIT_MAX_ENTRY);
			return;
		}
		check_entry(&entry, at, MIN(left, length));
		entry.name = entry.kind == JIT_ENTRY_CODE ?
				     GSIZE_TO_POINTER(entry.name - file) :
				     NULL;
		g_array_append_val(r->entries, entry);
		r->given_up = entry.kind == JIT_ENTRY_FATAL;
		r->offset += length;
	}
}

static GArray *read_in_two(jit_parse_fn *parse, const uint8_t *data,
			   size_t first, size_t size)
{
	struct digest_job r = {
		.parse = parse,
		.entries = g_array_new(false, false, sizeof(struct jit_entry)),
	};

	read_to(&r, data, first);
	read_to(&r, data, size);
	r.parser.at_end = true;
	read_to(&r, data, size);
	return r.entries;
}

static struct jit_entry *entry_at(const GArray *entries, size_t i)
{
	return &g_array_index(entries, struct jit_entry, i);
}

static void require_same(const GArray *left, const GArray *right)
{
	require(left->len == right->len);
	for (size_t i = 0; i < left->len; i++) {
		const struct jit_entry *a = entry_at(left, i);
		const struct jit_entry *b = entry_at(right, i);

		require(a->kind == b->kind && a->time == b->time);
		require(a->start == b->start && a->size == b->size);
		require(a->from == b->from && a->name == b->name);
		require(a->name_length == b->name_length);
	}
}

static void hear(void *context, const struct prof_code *code)
{
	require(code->start + code->size > code->start);
	require(strlen(code->name) < JIT_MAX_ENTRY);
}

static void ask(struct jit_index *index, const GArray *entries,
		uint64_t segment)
{
	for (size_t i = 0; i < MIN(entries->len, MAX_QUESTIONS); i++) {
		const struct jit_entry *entry = entry_at(entries, i);
		struct jit_question question = { entry->from ?: entry->start,
						 entry->time, segment };

		require(jit_index_ask(index, &question, NULL));
	}
}

/* The file grows, and then perhaps it is rewritten. */
static void list(enum jit_format format, const GArray *entries,
		 const uint8_t *data, size_t size)
{
	struct jit_index *index = jit_index_create(format, hear, NULL, NULL);
	struct jit_times times = { .born = 1, .settled = 1ULL << 60 };
	int fd = fuzz_file(data, size);

	jit_index_open(index, fd, 0);
	if (jit_index_read(index, size / 2, &times, false, NULL)) {
		ask(index, entries, 0);
		times.since = times.settled;
		times.settled += NS_PER_S;
		if (jit_index_read(index, size, &times, true, NULL) &&
		    size % 2) {
			require(!ftruncate(fd, size / 2));
			ask(index, entries, 1);
			jit_index_read(index, size / 2, &times, true, NULL);
		}
	}
	g_free(jit_index_remarks(index));
	jit_index_destroy(index);
}

static void read_as(enum jit_format format, jit_parse_fn *parse,
		    const uint8_t *data, size_t size)
{
	g_autoptr(GArray) whole = read_in_two(parse, data, 0, size);
	g_autoptr(GArray) grown = read_in_two(parse, data, size / 2, size);

	require_same(whole, grown);
	if (whole->len && entry_at(whole, 0)->kind != JIT_ENTRY_FATAL)
		list(format, whole, data, size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_as(JIT_MAP, jit_parse_map, data, size);
	read_as(JIT_DUMP, jit_parse_dump, data, size);
	return 0;
}
