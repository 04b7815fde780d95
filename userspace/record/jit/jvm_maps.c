// SPDX-License-Identifier: GPL-2.0
#include "record/jit/jvm_maps.h"

#include "base/sort.h"
#include "record/jit/parse.h"

#define code_at(codes, i) (&g_array_index(codes, struct prof_code, i))

static GArray *new_codes(void)
{
	return g_array_new(false, false, sizeof(struct prof_code));
}

static int compare_codes(const void *a, const void *b)
{
	const struct prof_code *x = a, *y = b;

	if (x->start != y->start)
		return x->start < y->start ? -1 : 1;
	if (x->size != y->size)
		return x->size < y->size ? -1 : 1;
	return strcmp(x->name, y->name);
}

/* Ends each name in place. A last line with no newline may be cut, and is left out. */
static GArray *parse(char *text, size_t size)
{
	struct jit_parser parser = {};
	GArray *codes = new_codes();
	struct jit_entry entry;

	for (size_t at = 0, length;
	     (length = jit_parse_map(&parser, text + at, size - at, &entry));
	     at += length) {
		struct prof_code code = { .start = entry.start,
					  .size = entry.size,
					  .name = entry.name };

		if (entry.kind != JIT_ENTRY_CODE)
			continue;
		text[entry.name - text + entry.name_length] = '\0';
		g_array_append_val(codes, code);
	}
	g_array_sort(codes, compare_codes);
	return codes;
}

/* Those of @codes that @others lacks. Both are sorted. */
static GArray *subtract(const GArray *codes, const GArray *others)
{
	GArray *rest = new_codes();
	size_t next = 0;

	for_each_item(const struct prof_code, code, codes) {
		while (next < others->len &&
		       compare_codes(code_at(others, next), code) < 0)
			next++;
		if (next == others->len ||
		    compare_codes(code_at(others, next), code))
			g_array_append_vals(rest, code, 1);
	}
	return rest;
}

static uint64_t end_of(const struct prof_code *code)
{
	return code->start + code->size;
}

static void add_row(GArray *rows, uint64_t start, uint64_t end,
		    const char *name, uint64_t since)
{
	struct prof_code row = { .start = start,
				 .size = end - start,
				 .since = since,
				 .name = name };

	g_array_append_val(rows, row);
}

/* Whether a method of @gone has no code at all in @codes. */
static bool has_lost_a_method(const GArray *gone, const GArray *codes)
{
	g_autoptr(GHashTable) lost = g_hash_table_new(g_str_hash, g_str_equal);

	for_each_item(const struct prof_code, old, gone)
		if (strchr(old->name, '('))
			g_hash_table_add(lost, (char *)old->name);
	for_each_item(const struct prof_code, code, codes)
		g_hash_table_remove(lost, code->name);
	return g_hash_table_size(lost);
}

/* Other methods may have come and gone unseen, so only unchanged code keeps a name. */
static void add_turnover(GArray *rows, const GArray *come, const GArray *gone,
			 uint64_t before, uint64_t now)
{
	for_each_item(const struct prof_code, old, gone)
		add_row(rows, old->start, end_of(old), "", before);
	for_each_item(const struct prof_code, code, come)
		add_row(rows, code->start, end_of(code), code->name, now);
}

/* @come and @gone are what changed between the times @before and @now. */
static void add_changes(GArray *rows, const GArray *come, const GArray *gone,
			uint64_t before, uint64_t now)
{
	size_t first = 0;

	for_each_item(const struct prof_code, old, gone)
		add_row(rows, old->start, end_of(old), "", now);
	for_each_item(const struct prof_code, code, come) {
		add_row(rows, code->start, end_of(code), code->name, before);
		/* Another method's lower tier may have come and gone here unseen. */
		code_at(rows, rows->len - 1)->settled = gone->len ? now : 0;
		while (first < gone->len &&
		       end_of(code_at(gone, first)) <= code->start)
			first++;
		for (size_t i = first;
		     i < gone->len && code_at(gone, i)->start < end_of(code);
		     i++) {
			const struct prof_code *old = code_at(gone, i);
			uint64_t start = MAX(old->start, code->start);
			uint64_t end = MIN(end_of(old), end_of(code));

			if (start >= end || !strcmp(old->name, code->name))
				continue;
			add_row(rows, start, end, "", before);
			add_row(rows, start, end, code->name, now);
		}
	}
}

GArray *jvm_maps_add(struct jvm_maps *maps, char *text, size_t size,
		     uint64_t time)
{
	GArray *codes = parse(text, size), *rows = new_codes();
	g_autoptr(GArray) come = NULL, gone = NULL;

	/* The first map overrides an older one that was found in its place. */
	if (!maps->codes) {
		maps->codes = new_codes();
		add_row(rows, 0, UINT64_MAX, "", 0);
	}
	come = subtract(codes, maps->codes);
	gone = subtract(maps->codes, codes);
	if (has_lost_a_method(gone, codes))
		add_turnover(rows, come, gone, maps->time, time);
	else
		add_changes(rows, come, gone, maps->time, time);
	jvm_maps_deinit(maps);
	*maps = (struct jvm_maps){ text, codes, time };
	return rows;
}

void jvm_maps_deinit(struct jvm_maps *maps)
{
	g_free(maps->text);
	g_clear_pointer(&maps->codes, g_array_unref);
}
