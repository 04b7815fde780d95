// SPDX-License-Identifier: GPL-2.0
/* Maps and jitdumps are written, grown and rewritten under a listing. */
#include <inttypes.h>
#include <sys/mman.h>

#include "base/ranges.h"
#include "record/jit/parse.h"
#include "record/jit/symbol_index.h"

FIXTURE(files)
{
	int fd;
	struct jit_index *index;
	struct jit_times times;
	GString *told; /* "NAME@SINCE," for each row */
	char *text;
	GError *error;
};

typedef FIXTURE_DATA(files) files_t;

FIXTURE_SETUP(files)
{
	*self = (files_t){ .fd = memfd_create("listing", 0),
			   .told = g_string_new(NULL) };
}

FIXTURE_TEARDOWN(files)
{
	g_clear_pointer(&self->index, jit_index_destroy);
	g_string_free(self->told, true);
	g_free(self->text);
	g_clear_error(&self->error);
	close(self->fd);
}

static void note(void *context, const struct prof_code *code)
{
	g_string_append_printf(context, "%s@%" PRIu64 ",", code->name,
			       code->since);
}

static void append(files_t *self, const void *bytes, size_t size)
{
	if (write(self->fd, bytes, size) != size)
		abort();
}

static void add(files_t *self, const char *text)
{
	append(self, text, strlen(text));
}

static void empty(files_t *self)
{
	if (ftruncate(self->fd, 0) || lseek(self->fd, 0, SEEK_SET))
		abort();
}

/* What the file already holds is stale. */
static void begin(files_t *self, enum jit_format format)
{
	g_clear_pointer(&self->index, jit_index_destroy);
	self->index = jit_index_create(format, note, NULL, self->told);
	self->times = (struct jit_times){};
	jit_index_open(self->index, dup(self->fd),
		       lseek(self->fd, 0, SEEK_END));
}

/* Looks are 100 ns apart. Returns what was told. */
static const char *look(files_t *self, bool last)
{
	g_string_truncate(self->told, 0);
	self->times.since = self->times.settled;
	self->times.settled += 100;
	return jit_index_read(self->index, lseek(self->fd, 0, SEEK_END),
			      &self->times, last, &self->error) ?
		       self->told->str :
		       self->error->message;
}

static const char *ask_in(files_t *self, struct jit_question question)
{
	g_string_truncate(self->told, 0);
	jit_index_ask(self->index, &question, NULL);
	return self->told->str;
}

#define ask(self, ...) \
	ask_in(self, (struct jit_question){ .address = __VA_ARGS__ })

static const char *remarks(files_t *self)
{
	g_free(self->text);
	self->text = jit_index_remarks(self->index);
	return self->text ?: "";
}

static void add_header(files_t *self, uint32_t flags)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), [8] = flags };

	append(self, header, sizeof(header));
}

static void add_load(files_t *self, uint64_t time, uint64_t start,
		     uint64_t size, const char *name)
{
	uint64_t length = 56 + strlen(name) + 1 + size;
	uint64_t fields[] = { length << 32, time, 0, start, start, size, 0 };
	g_autofree char *code = g_malloc0(size);

	append(self, fields, sizeof(fields));
	append(self, name, strlen(name) + 1);
	append(self, code, size);
}

static void add_move(files_t *self, uint64_t time, uint64_t from, uint64_t to)
{
	uint64_t fields[] = { 64ULL << 32 | 1, time, 0, to, from, to, 16, 0 };

	append(self, fields, sizeof(fields));
}

TEST_F(files, lines_are_read_as_runtimes_spell_them)
{
	static const char *const cases[][2] = {
		{ "7fab00 20 JS:*f /a b.js:1:2\n", "JS:*f /a b.js:1:2@0," },
		{ "0x00000000007fab00 0x0000000000000020 int A.f(int, int)\n",
		  "int A.f(int, int)@0," },
		{ "0X7FAB00 2A void [m] C::F()[Tier1]\r\n",
		  "void [m] C::F()[Tier1]@0," },
		{ "7fab00 20 TRACE_1::a.lua:3\n", "TRACE_1::a.lua:3@0," },
		{ "\n \t7fab00\t20  \tpy::f:/a.py \r\n\r\n", "py::f:/a.py@0," },
		{ "\357\273\2777fab00 20 add\n", "add@0," },
		{ "7fab00 20 real\n7fab1f 0 empty\n", "real@0," },
		{ "7fab00 1f before\n7fab20 1 after\n", "" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		empty(self);
		begin(self, JIT_MAP);
		add(self, cases[i][0]);
		look(self, true);
		EXPECT_STREQ(cases[i][1], ask(self, 0x7fab1f));
		EXPECT_STREQ("", remarks(self));
	}
}

TEST_F(files, bad_lines_are_counted_and_spoil_no_others)
{
	g_autofree char *endless = g_strnfill(5 * JIT_MAX_ENTRY, 'a');

	begin(self, JIT_MAP);
	add(self, "100 10 first\n100 10\n100 -1 a\n100 10x b\n0x 10 c\n");
	add(self, "10000000000000100 10 d\n100 ffffffffffffffff e\n");
	append(self, "100 10 f\0g\n", 11);
	add(self, endless);
	add(self, " 1000 h\n200 10 last\n");
	look(self, true);
	EXPECT_STREQ("first@0,", ask(self, 0x100));
	EXPECT_STREQ("last@0,", ask(self, 0x200));
	EXPECT_STREQ(
		"skipped 8 of 10 lines as malformed, the first being line 2",
		remarks(self));
}

TEST_F(files, a_name_past_the_limit_says_that_it_is_cut)
{
	g_autofree char *name = g_strnfill(100000, 'a');

	begin(self, JIT_MAP);
	add(self, "100 10 ");
	add(self, name);
	look(self, true);
	EXPECT_TRUE(g_str_has_suffix(ask(self, 0x100), "a...@0,"));
}

TEST_F(files, half_a_line_waits_for_its_rest)
{
	begin(self, JIT_MAP);
	ask(self, 0x100);
	ask(self, 0x200);
	add(self, "100 10 ha");
	EXPECT_STREQ("", look(self, false));
	add(self, "lf\n300 10 unsampled\n200 10 cu");
	EXPECT_STREQ("half@100,", look(self, false));
	EXPECT_STREQ("cu@200,", look(self, true));
	EXPECT_NE(NULL, strstr(remarks(self), "last line is unfinished"));
}

TEST_F(files, map_tells_the_last_name_and_a_rival_if_that_came_too_late)
{
	begin(self, JIT_MAP);
	add(self, "100 10 a\n100 10 b\n100 10 c\n100 10 c\n");
	look(self, false);
	EXPECT_STREQ("c@0,", ask(self, 0x100, .time = 150));
	EXPECT_STREQ("", ask(self, 0x101, .time = 150));
	EXPECT_STREQ("c@0,b@0,", ask(self, 0x100, .time = 50, .segment = 1));
}

TEST_F(files, stale_lines_name_nothing_but_those_added_do)
{
	add(self, "100 10 stale\n");
	begin(self, JIT_MAP);
	look(self, false);
	EXPECT_STREQ("", ask(self, 0x100));
	EXPECT_NE(NULL, strstr(remarks(self), "older than the process"));
	add(self, "200 10 fresh\n");
	EXPECT_STREQ("", look(self, false));
	EXPECT_STREQ("fresh@100,", ask(self, 0x200));
}

TEST_F(files, rewritten_map_is_read_afresh_and_lends_no_wrong_name)
{
	begin(self, JIT_MAP);
	add(self, "100 10 one\n");
	look(self, false);
	empty(self);
	add(self, "200 10 two\n100 10 three\n");
	EXPECT_STREQ("@0,", ask(self, 0x100));
	EXPECT_STREQ("three@100,", look(self, false));
}

TEST_F(files, dump_tells_when_code_came_and_went)
{
	begin(self, JIT_DUMP);
	add_header(self, 0);
	add_load(self, 5, 0x100, 16, "long gone");
	add_load(self, 10, 0x100, 16, "old");
	add_load(self, 11, 1 << 30, 9 * JIT_MAX_ENTRY, "large");
	add_load(self, 20, 0x100, 16, "new");
	add_move(self, 30, 0x100, 0x200);
	look(self, true);
	EXPECT_STREQ("@30,new@20,old@10,", ask(self, 0x10f, .time = 15));
	EXPECT_STREQ("new@30,", ask(self, 0x200));
	EXPECT_STREQ("large@11,", ask(self, (1 << 30) + 8 * JIT_MAX_ENTRY));
	EXPECT_STREQ("", remarks(self));
}

TEST_F(files, dump_may_be_flushed_at_any_byte)
{
	g_autoptr(GString) all = g_string_new(NULL);
	char bytes[512];
	ssize_t size;

	add_header(self, 0);
	add_load(self, 10, 0x100, 16, "old");
	add_load(self, 20, 0x100, 16, "new");
	add_move(self, 30, 0x100, 0x200);
	size = pread(self->fd, bytes, sizeof(bytes), 0);
	empty(self);
	begin(self, JIT_DUMP);
	ask(self, 0x100);
	for (ssize_t i = 0; i < size; i++) {
		append(self, bytes + i, 1);
		g_string_append(all, look(self, false));
	}
	EXPECT_STREQ("old@10,new@20,@30,", all->str);
}

TEST_F(files, times_of_other_clocks_are_not_believed)
{
	for (int cycles = 0; cycles < 2; cycles++) {
		empty(self);
		begin(self, JIT_DUMP);
		add_header(self, cycles);
		add_load(self, cycles ? 10 : 1ULL << 60, 0x100, 16, "code");
		look(self, true);
		EXPECT_STREQ("code@0,", ask(self, 0x100));
	}
}

TEST_F(files, record_with_no_length_is_refused)
{
	begin(self, JIT_DUMP);
	add_header(self, 0);
	append(self, (char[16]){}, 16);
	EXPECT_STREQ("it is not a sound jitdump at byte 40", look(self, false));
}

TEST_F(files, file_past_the_limit_is_refused_unread)
{
	begin(self, JIT_MAP);
	ASSERT_EQ(0, ftruncate(self->fd, 1ULL << 40));
	EXPECT_STREQ("it is larger than 8 GiB", look(self, false));
}

TEST(ranges_are_found_as_by_trying_each)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);
	struct ranges ranges;

	ranges_init(&ranges);
	ranges_add(&ranges, 0, UINT64_MAX);
	for (int i = 0; i < 500; i++)
		ranges_add(&ranges, g_rand_int_range(rand, 0, 1 << 18),
			   g_rand_int_range(rand, 0, 1 << i % 18));
	for (uint64_t address = 0; address < 1 << 19; address += 97) {
		size_t count = 0;

		ranges_find(&ranges, address, found);
		for (uint32_t i = ranges.items->len; i--;) {
			const struct range *range = ranges_at(&ranges, i);

			if (address < range->start ||
			    address >= range->start + range->size)
				continue;
			ASSERT_LT(count, found->len);
			ASSERT_EQ(i, g_array_index(found, uint32_t, count++));
		}
		ASSERT_EQ(count, found->len);
	}
	ranges_deinit(&ranges);
}

TEST_HARNESS_MAIN
