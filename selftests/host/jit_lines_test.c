// SPDX-License-Identifier: GPL-2.0
/* The line records of a jitdump, and the successive maps of a JVM. */
#include "base/sort.h"
#include "kselftest_harness.h"
#include "record/jit/jitdump_lines.h"
#include "record/jit/jvm_maps.h"

#define START 0x7f0000001000
#define V8 0x40 /* what it adds to offsets */
#define SCRIPT "/home/somebody/app/main.js"

struct place {
	uint64_t offset;
	uint32_t line;
	const char *file;
	bool freed; /* as glibc leaves a name's memory */
};

static const char *table_of(struct v8_owners *owners, const char *symbol,
			    const struct place *places, uint64_t count)
{
	struct jit_entry code = { .start = START,
				  .size = 0x100,
				  .name = symbol,
				  .name_length = strlen(symbol) };
	g_autoptr(GByteArray) record = g_byte_array_new();
	const uint64_t head[] = { START, count };
	const uint64_t links[] = { 0x2f245, 0 };
	g_autofree char *table = NULL;

	g_byte_array_append(record, (void *)head, sizeof(head));
	for (const struct place *at = places; at < places + count; at++) {
		const uint64_t entry[] = { START + at->offset,
					   at->line | 5ULL << 32 };
		size_t size = strlen(at->file) + 1;

		g_byte_array_append(record, (void *)entry, sizeof(entry));
		g_byte_array_append(record, (void *)at->file, size);
		if (at->freed)
			memcpy(record->data + record->len - size, links,
			       sizeof(links));
	}
	g_byte_array_append(record, (void *)&links[1], -record->len % 8);
	table = jitdump_line_table(owners, record->data, record->len, &code);
	return g_intern_string(table ?: "none");
}

#define TABLE(owners, symbol, ...)                                \
	({                                                        \
		const struct place all[] = { __VA_ARGS__ };       \
		table_of(owners, symbol, all, G_N_ELEMENTS(all)); \
	})
#define AT(at, number, name)                                     \
	{                                                        \
		.offset = (at), .line = (number), .file = (name) \
	}
#define FREED(at, number, name)              \
	{                                    \
		(at), (number), (name), true \
	}

TEST(other_runtimes_follow_the_specification)
{
	EXPECT_STREQ(TABLE(NULL, "f", AT(0, 3, "a.c"), AT(4, 3, "a.c"),
			   AT(8, 5, "\xff"), AT(9, 1, "b.h")),
		     "0 3 a.c\n8 5\n9 1 b.h\n");
	EXPECT_STREQ(TABLE(NULL, "f", AT(8, 3, "a.c"), AT(4, 4, "a.c")),
		     "none");
	EXPECT_STREQ(TABLE(NULL, "f", AT(0x101, 3, "a.c")), "none");
}

FIXTURE(v8)
{
	struct v8_owners *owners;
};

FIXTURE_SETUP(v8)
{
	self->owners = v8_owners_create();
}

FIXTURE_TEARDOWN(v8)
{
	v8_owners_destroy(self->owners);
}

TEST_F(v8, freed_names_are_recognised_only_as_the_own_script)
{
	EXPECT_STREQ(TABLE(self->owners, "JS:*f " SCRIPT ":1:1",
			   FREED(V8, 1, SCRIPT),
			   FREED(V8 + 4, 7, "/home/somebody/app/else.js"),
			   FREED(V8 + 8, 2, SCRIPT)),
		     "0 1 " SCRIPT "\n4 0\n8 2\n");
}

TEST_F(v8, baseline_code_has_no_lines_but_tells_whose_they_are)
{
	EXPECT_STREQ(TABLE(self->owners, "JS:^g /a.js:1:1", AT(V8, 2, "/a.js")),
		     "none");
	EXPECT_STREQ(TABLE(self->owners, "JS:*f /a.js:5:1", AT(V8, 6, "/a.js"),
			   AT(V8 + 1, 2, "/a.js"), AT(V8 + 2, 6, "/a.js"),
			   AT(V8 + 3, 2, "/a.js")),
		     "0 6 /a.js\n=JS:^g /a.js:1:1\n1 2\n#0\n2 6\n#1\n3 2\n");
}

/* g has inlined h, which is declared on line 3, and has no code of its own. */
TEST_F(v8, optimised_code_does_not_claim_what_it_inlined)
{
	table_of(self->owners, "JS:~h /a.js:3:1", NULL, 0);
	TABLE(self->owners, "JS:*g /a.js:1:1", AT(V8, 2, "/a.js"),
	      AT(V8 + 1, 4, "/a.js"));
	EXPECT_STREQ(TABLE(self->owners, "JS:*f /a.js:5:1", AT(V8, 4, "/a.js"),
			   AT(V8 + 1, 2, "/a.js")),
		     "0 4 /a.js\n=JS:*g /a.js:1:1\n1 2\n");
}

/* What @address is called at the times 5, 15 and 25, given maps at 10 and 20. */
static const char *history(const char *first, const char *second,
			   uint64_t address)
{
	const char *const texts[] = { first, second };
	const char *names[3] = {};
	g_autofree char *all = NULL;
	struct jvm_maps maps = {};

	for (int i = 0; i < 2; i++) {
		g_autoptr(GArray) rows = jvm_maps_add(&maps, g_strdup(texts[i]),
						      strlen(texts[i]),
						      10 + 10 * i);

		for_each_item(const struct prof_code, row, rows)
			for (uint64_t when = 0; when < 3; when++)
				if (address - row->start < row->size &&
				    row->since <= 5 + 10 * when)
					names[when] =
						g_intern_string(row->name);
	}
	jvm_maps_deinit(&maps);
	all = g_strjoin(",", names[0] ?: "", names[1] ?: "", names[2] ?: "",
			NULL);
	return g_intern_string(all);
}

TEST(an_address_that_changed_hands_has_no_name_between_two_maps)
{
	const char *first = "300 10 freed\n100 10 kept\n200 20 old\n";
	const char *second = "100 10 kept\n210 20 new\n400 10 added\n500 10 cu";

	EXPECT_STREQ(history(first, second, 0x100), "kept,kept,kept");
	EXPECT_STREQ(history(first, second, 0x200), "old,old,");
	EXPECT_STREQ(history(first, second, 0x210), "old,,new");
	EXPECT_STREQ(history(first, second, 0x220), ",new,new");
	EXPECT_STREQ(history(first, second, 0x300), "freed,freed,");
	EXPECT_STREQ(history(first, second, 0x400), ",added,added");
	EXPECT_STREQ(history(first, second, 0x500), ",,");
}

TEST(changed_code_has_no_name_while_methods_are_thrown_out)
{
	const char *first = "100 10 kept()\n200 10 lost()\n";
	const char *second = "100 10 kept()\n300 10 new()\n";

	EXPECT_STREQ(history(first, second, 0x100), "kept(),kept(),kept()");
	EXPECT_STREQ(history(first, second, 0x200), "lost(),,");
	EXPECT_STREQ(history(first, second, 0x300), ",,new()");
}

static bool new_code_is_in_doubt(const char *second)
{
	const char *first = "100 10 old\n";
	struct jvm_maps maps = {};
	g_autoptr(GArray) rows = NULL;

	g_array_unref(jvm_maps_add(&maps, g_strdup(first), strlen(first), 10));
	rows = jvm_maps_add(&maps, g_strdup(second), strlen(second), 20);
	jvm_maps_deinit(&maps);
	return g_array_index(rows, struct prof_code, rows->len - 1).settled;
}

TEST(new_code_is_in_doubt_only_if_some_was_freed)
{
	EXPECT_FALSE(new_code_is_in_doubt("100 10 old\n200 10 new\n"));
	EXPECT_TRUE(new_code_is_in_doubt("200 10 new\n"));
}

TEST_HARNESS_MAIN
