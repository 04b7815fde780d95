// SPDX-License-Identifier: GPL-2.0
/*
 * Files are written, harmed and loaded. A sample's time tells what its thread
 * and stack must be, so a wrong name cannot pass for a right one.
 */
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <zstd.h>

#include "format/layout.h"
#include "format/writer.h"
#include "load/load.h"

#define FLUSHES 6
#define FLUSHES_A_SEGMENT 3
#define PER_FLUSH 4
#define SAMPLES (FLUSHES * PER_FLUSH)

FIXTURE(file)
{
	int fd;
	struct prof_writer *writer;
	GByteArray *bytes;
	uint64_t ends[FLUSHES]; /* the file's size after each flush */
	struct model *model;
	GError *error;
};

typedef FIXTURE_DATA(file) file_t;

FIXTURE_SETUP(file)
{
	json_auto_t *description = json_pack("{s:[{s:s, s:i}]}", "events",
					     "name", "timer", "period", 1);

	*self = (file_t){ .fd = memfd_create("profile", 0),
			  .bytes = g_byte_array_new() };
	self->writer = prof_writer_create(self->fd, description, NULL);
	ASSERT_NE(NULL, self->writer);
}

FIXTURE_TEARDOWN(file)
{
	g_clear_error(&self->error);
	model_destroy(self->model);
	g_byte_array_unref(self->bytes);
	prof_writer_destroy(self->writer);
	close(self->fd);
}

/* Flushes, and reads the whole file back into @bytes. */
static bool flush(file_t *self)
{
	bool ok = prof_writer_flush(self->writer, NULL);

	g_byte_array_set_size(self->bytes, lseek(self->fd, 0, SEEK_END));
	return pread(self->fd, self->bytes->data, self->bytes->len, 0) ==
		       self->bytes->len &&
	       ok;
}

static struct model *load_bytes(file_t *self, const void *bytes, size_t size)
{
	int fd = memfd_create("copy", 0);
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

	g_clear_error(&self->error);
	g_clear_pointer(&self->model, model_destroy);
	if (write(fd, bytes, size) == size)
		self->model =
			model_load((char *[]){ path, NULL }, &self->error);
	close(fd);
	return self->model;
}

static struct model *load(file_t *self)
{
	return load_bytes(self, self->bytes->data, self->bytes->len);
}

static uint32_t add_call(struct prof_writer *writer, uint32_t parent,
			 const char *name)
{
	struct prof_object object = { .path = "/bin/app" };
	struct prof_function function = { prof_add_object(writer, &object),
					  .name = name };
	struct prof_frame frame = { function.object,
				    prof_add_function(writer, &function), 0,
				    0 };

	return prof_intern_stack(writer, parent,
				 prof_add_frame(writer, &frame));
}

/* Sample N is in thread and function "nN", called from its segment's last. */
static void write_chain(file_t *self)
{
	struct prof_sample sample = { .weight = 1 };

	for (int i = 0; i < FLUSHES; i++) {
		if (i && i % FLUSHES_A_SEGMENT == 0) {
			prof_writer_next_segment(self->writer, NULL);
			sample.stack = 0;
		}
		for (int j = 0; j < PER_FLUSH; j++, sample.time++) {
			g_autofree char *name =
				g_strdup_printf("n%d", (int)sample.time);
			struct prof_thread thread = { .name = name };

			sample.stack =
				add_call(self->writer, sample.stack, name);
			sample.thread = prof_add_thread(self->writer, &thread);
			prof_add_sample(self->writer, &sample);
		}
		if (i == FLUSHES - 1)
			prof_add_note(self->writer,
				      &(struct prof_note){
					      SAMPLES, PROF_NOTE_END, "done" });
		flush(self);
		self->ends[i] = prof_writer_size(self->writer);
	}
}

static bool is_named(const char *name, int n)
{
	char wanted[16];

	snprintf(wanted, sizeof(wanted), "n%d", n);
	return !strcmp(name, wanted);
}

/* The stack is all there, or else a true part of it under "[cut]". */
static bool sample_is_true(const struct model *model,
			   const struct model_sample *sample)
{
	uint32_t stack = sample->stack;
	int n = sample->time;

	if (!is_named(model_thread(model, sample->attr->thread)->name, n))
		return false;
	for (; stack; stack = model_stack(model, stack)->parent, n--) {
		const char *name =
			model_function_name(model, model_leaf(model, stack));

		if (!is_named(name, n))
			return !strcmp(name, "[cut]") &&
			       !model_stack(model, stack)->parent &&
			       sample->end == MODEL_END_DAMAGED;
	}
	return (n + 1) % (FLUSHES_A_SEGMENT * PER_FLUSH) == 0;
}

/* -1 if any is not true. */
static int true_samples(const struct model *model)
{
	for (size_t i = 0; model && i < model->samples->len; i++)
		if (!sample_is_true(model, model_sample(model, i)))
			return -1;
	return model ? model->samples->len : -1;
}

static bool warns(const struct model *model, const char *words)
{
	for (size_t i = 0; i < model->warnings->len; i++)
		if (strstr(model->warnings->pdata[i], words))
			return true;
	return false;
}

/* Appends a chunk with sound checksums, whatever it holds. */
static void forge(file_t *self, uint32_t type, const void *payload, size_t size,
		  uint32_t claimed)
{
	uint8_t packed[1024];
	struct prof_chunk_header header;

	memcpy(&header, self->bytes->data + sizeof(struct prof_file_header),
	       sizeof(header));
	for (size_t at = sizeof(struct prof_file_header); at < self->bytes->len;
	     at += sizeof(header) + header.packed_size)
		memcpy(&header, self->bytes->data + at, sizeof(header));

	header.type = type;
	header.sequence++;
	header.size = claimed;
	header.packed_size =
		ZSTD_compress(packed, sizeof(packed), payload, size, 1);
	header.packed_crc = crc32(0, packed, header.packed_size);
	header.crc = prof_header_crc(&header);
	g_byte_array_append(self->bytes, (void *)&header, sizeof(header));
	g_byte_array_append(self->bytes, packed, header.packed_size);
}

#define forge_rows(self, ...)                                    \
	do {                                                     \
		const uint8_t rows[] = { __VA_ARGS__ };          \
		forge(self, PROF_CHUNK_ROWS, rows, sizeof(rows), \
		      sizeof(rows));                             \
	} while (0)

TEST_F(file, every_member_of_a_sample_survives)
{
	struct prof_thread thread = { 7,	8,	UINT64_MAX, "worker",
				      "server", "/web", "app.py" };
	struct prof_sample row = {
		.time = 1ULL << 62,
		.weight = 1ULL << 61,
		.span = 1ULL << 40,
		.cpu = 4095,
		.flags = PROF_SAMPLE_WOKEN_BY_IRQ,
		.end = PROF_END_NONE,
		.state = PROF_STATE_BLOCKED,
		.cause = PROF_CAUSE_LOCK,
		.waker = prof_add_thread(self->writer, &thread),
	};
	const struct model_sample *got;

	prof_add_sample(self->writer, &row);
	prof_add_sample(self->writer, &(struct prof_sample){ .time = 3 });
	ASSERT_TRUE(flush(self) && load(self));
	got = model_sample(self->model, 0);
	EXPECT_TRUE(got->time == row.time && got->weight == row.weight &&
		    got->attr->span == row.span);
	EXPECT_TRUE(got->attr->cpu == row.cpu && got->flags == row.flags &&
		    got->end == row.end);
	EXPECT_TRUE(got->state == row.state && got->cause == row.cause);
	EXPECT_EQ(UINT64_MAX,
		  model_thread(self->model, got->attr->waker)->born);
	EXPECT_STREQ("server",
		     model_thread(self->model, got->attr->waker)->process);
	EXPECT_STREQ("/web",
		     model_thread(self->model, got->attr->waker)->cgroup);
	EXPECT_STREQ("app.py",
		     model_thread(self->model, got->attr->waker)->args);
	EXPECT_EQ(3, model_sample(self->model, 1)->time);
}

TEST_F(file, weights_that_no_sum_could_hold_are_refused)
{
	struct prof_sample sample = { .weight = 1ULL << 62 };

	prof_add_sample(self->writer, &sample);
	ASSERT_TRUE(flush(self) && load(self));
	prof_add_tally(self->writer,
		       &(struct prof_tally){ .idle_weight = sample.weight });
	ASSERT_TRUE(flush(self));
	ASSERT_EQ(NULL, load(self));
	EXPECT_NE(NULL, strstr(self->error->message, "over 2^63"));
}

TEST_F(file, a_stack_is_stored_once)
{
	for (int round = 0; round < 2; round++)
		for (uint32_t i = 0; i < 100000; i++)
			ASSERT_EQ(i + 1, prof_intern_stack(self->writer, i / 3,
							   i % 3));
}

TEST_F(file, a_flush_larger_than_any_chunk_is_split)
{
	g_autofree char *name = g_strnfill(PROF_MAX_STRING + 9, 'x');
	struct prof_sample sample = {};
	const char *kept;

	for (int i = 0; i < 300; i++)
		sample.stack = add_call(self->writer, 0, name);
	for (; sample.time < 3 * PROF_MAX_BLOCK_ROWS + 1; sample.time++)
		prof_add_sample(self->writer, &sample);
	ASSERT_GT(prof_writer_pending(self->writer), PROF_MAX_CHUNK);
	ASSERT_TRUE(flush(self) && load(self));

	EXPECT_FALSE(warns(self->model, "damaged"));
	ASSERT_EQ(sample.time, self->model->samples->len);
	EXPECT_EQ(sample.time - 1,
		  model_sample(self->model, sample.time - 1)->time);
	kept = model_function_name(
		self->model,
		model_leaf(self->model, model_sample(self->model, 0)->stack));
	EXPECT_STREQ("x...", kept + PROF_MAX_STRING - 4);
}

TEST_F(file, every_prefix_gives_its_whole_flushes)
{
	int flushes = 0;

	write_chain(self);
	for (size_t size = 0; size <= self->bytes->len; size++) {
		struct model *model = load_bytes(self, self->bytes->data, size);

		if (size < sizeof(struct prof_file_header)) {
			ASSERT_NE(NULL, strstr(self->error->message,
					       size ? "cut" : "empty"));
			continue;
		}
		flushes += size == self->ends[flushes];
		ASSERT_EQ(flushes * PER_FLUSH, true_samples(model));
		ASSERT_EQ(flushes < FLUSHES, warns(model, "cut short"));
		ASSERT_FALSE(warns(model, "damaged"));
	}
}

TEST_F(file, a_flipped_byte_costs_one_chunk_and_no_truth)
{
	write_chain(self);
	for (size_t at = 0; at < self->bytes->len; at++) {
		self->bytes->data[at] ^= 1 << at % 8;
		ASSERT_GE(true_samples(load(self)), SAMPLES - PER_FLUSH);
		ASSERT_TRUE(warns(self->model, "damaged"));
		self->bytes->data[at] ^= 1 << at % 8;
	}
}

TEST_F(file, missing_bytes_cost_only_the_chunks_they_touch)
{
	write_chain(self);
	for (size_t at = self->ends[0]; at + 20 < self->ends[FLUSHES - 2];
	     at++) {
		g_autoptr(GByteArray) copy = g_byte_array_new();

		g_byte_array_append(copy, self->bytes->data, self->bytes->len);
		g_byte_array_remove_range(copy, at, 20);
		ASSERT_GE(true_samples(load_bytes(self, copy->data, copy->len)),
			  SAMPLES - 2 * PER_FLUSH);
		ASSERT_TRUE(warns(self->model, "damaged"));
	}
}

/* Row numbers of the second segment would fit the first's dictionaries. */
TEST_F(file, a_lost_start_of_a_segment_lends_it_no_older_names)
{
	write_chain(self);
	g_byte_array_remove_range(self->bytes, self->ends[2],
				  self->ends[3] - self->ends[2]);
	EXPECT_EQ(SAMPLES - PER_FLUSH, true_samples(load(self)));
	EXPECT_TRUE(warns(self->model, "parts are missing"));
}

TEST_F(file, a_repeated_chunk_counts_once)
{
	size_t size;
	g_autofree void *chunk = NULL;

	write_chain(self);
	size = self->ends[1] - self->ends[0];
	chunk = g_memdup2(self->bytes->data + self->ends[0], size);
	g_byte_array_append(self->bytes, chunk, size);
	EXPECT_EQ(SAMPLES, true_samples(load(self)));
	EXPECT_TRUE(warns(self->model, "damaged"));
}

static void add_sample_at(file_t *self, uint32_t stack)
{
	prof_add_sample(self->writer, &(struct prof_sample){ .stack = stack });
}

/* "b" is the first callee of "a" in one segment, and "c" in the other. */
TEST_F(file, a_stack_of_several_segments_is_loaded_once)
{
	static const char *const callees[] = { "b", "c", "c", "b" };
	const struct model_sample *samples;

	for (int i = 0; i < 4; i++) {
		if (i == 2)
			prof_writer_next_segment(self->writer, NULL);
		add_sample_at(self,
			      add_call(self->writer,
				       i % 2 ? 1 :
					       add_call(self->writer, 0, "a"),
				       callees[i]));
	}
	ASSERT_TRUE(flush(self) && load(self));
	samples = model_sample(self->model, 0);
	EXPECT_NE(samples[0].stack, samples[1].stack);
	EXPECT_EQ(samples[0].stack, samples[3].stack);
	EXPECT_EQ(samples[1].stack, samples[2].stack);
}

TEST_F(file, a_stack_that_lost_its_callers_is_not_taken_for_a_whole_one)
{
	for (int i = 0; i < 4; i++) {
		add_sample_at(self,
			      add_call(self->writer, i % 2 ? 0 : 99, "a"));
		prof_writer_next_segment(self->writer, NULL);
	}
	ASSERT_TRUE(flush(self) && load(self));
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(i % 2 ? PROF_END_WHOLE : MODEL_END_DAMAGED,
			  (int)model_sample(self->model, i)->end);
}

/* More threads than the loader remembers attributes of, so some must collide. */
TEST_F(file, samples_share_only_the_attributes_that_are_equal)
{
	const uint32_t threads = 20000;

	for (uint32_t i = 0; i < threads; i++)
		prof_add_thread(self->writer,
				&(struct prof_thread){ .tid = i + 1,
						       .name = "t" });
	for (uint32_t i = 0; i < 4 * threads; i++)
		prof_add_sample(self->writer,
				&(struct prof_sample){ .thread = i / 4 + 1,
						       .cpu = i / 2 % 2 });
	ASSERT_TRUE(flush(self) && load(self));
	for (uint32_t i = 0; i < 4 * threads; i++) {
		const struct sample_attr *attr =
			model_sample(self->model, i)->attr;

		ASSERT_EQ(i / 4 + 1,
			  model_thread(self->model, attr->thread)->tid);
		ASSERT_EQ(i / 2 % 2, attr->cpu);
		ASSERT_EQ(attr, model_sample(self->model, i ^ 1)->attr);
	}
}

/* It is long enough for the decoder's thread, which then meets each kind of damage. */
TEST_F(file, a_long_file_loses_only_its_damaged_chunks)
{
	const uint64_t per_flush = 5 * PROF_MAX_BLOCK_ROWS;
	struct prof_sample sample = {};

	for (int i = 0; i < FLUSHES; i++) {
		for (; sample.time < (i + 1) * per_flush; sample.time++)
			prof_add_sample(self->writer, &sample);
		flush(self);
		self->ends[i] = prof_writer_size(self->writer);
	}
	/* Rows that came before; then new ones, which the same chunk may no longer give. */
	forge_rows(self, PROF_TABLE_SAMPLE, 1, 1, 1, 0, 0, 1, 7,
		   PROF_TABLE_SAMPLE, 0x80, 0x80, 0x40, 1, 1, 0, 0, 1, 7);
	forge(self, PROF_CHUNK_ROWS, "x", 1, 1000);
	self->bytes->data[self->ends[3] - 1] ^= 1;
	ASSERT_NE(NULL, load(self));
	EXPECT_TRUE(warns(self->model, "damaged"));
	ASSERT_EQ((FLUSHES - 1) * per_flush, self->model->samples->len);
	for (uint64_t i = 0; i < self->model->samples->len; i++)
		ASSERT_EQ(i < 3 * per_flush ? i : i + per_flush,
			  model_sample(self->model, i)->time);
}

TEST_F(file, a_failed_write_leaves_whole_chunks_and_true_names)
{
	struct prof_sample sample = { .stack = add_call(self->writer, 0,
							"lost") };
	uint64_t size = prof_writer_size(self->writer);
	struct rlimit usual, tight;

	getrlimit(RLIMIT_FSIZE, &usual);
	tight = (struct rlimit){ size + 10, usual.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &tight);
	prof_writer_flush(self->writer, &self->error);
	setrlimit(RLIMIT_FSIZE, &usual);
	ASSERT_TRUE(g_error_matches(self->error, SPROF_ERROR, EFBIG));
	EXPECT_EQ(size, lseek(self->fd, 0, SEEK_END));

	add_call(self->writer, 0, "innocent");
	prof_add_sample(self->writer, &sample);
	ASSERT_TRUE(flush(self) && load(self));
	EXPECT_STREQ("[unknown]",
		     model_function_name(
			     self->model,
			     model_leaf(self->model,
					model_sample(self->model, 0)->stack)));
	EXPECT_TRUE(warns(self->model, "parts are missing"));
}

TEST_F(file, unknown_chunks_tables_and_columns_are_skipped)
{
	flush(self);
	forge(self, 99, "future", 6, 6);
	/* Table, first row, rows, columns; then each one's ID, coding, size. */
	forge_rows(self, 77, 1, 1, 1, 0, 0, 1, 5);
	forge_rows(self, PROF_TABLE_SAMPLE, 1, 2, 2, 90, 9, 1, 0xff, 0,
		   PROF_CODING_PLAIN, 2, 41, 42);
	ASSERT_NE(NULL, load(self));
	EXPECT_FALSE(warns(self->model, "damaged"));
	ASSERT_EQ(2, self->model->samples->len);
	EXPECT_EQ(42, model_sample(self->model, 1)->time);
	EXPECT_EQ(0, model_sample(self->model, 1)->weight);
}

static long peak_kib(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_maxrss;
}

TEST_F(file, lying_sizes_take_no_memory)
{
	long before = peak_kib();

	flush(self);
	forge(self, PROF_CHUNK_ROWS, "x", 1, UINT32_MAX);
	forge(self, PROF_CHUNK_ROWS, "x", 1, 1000);
	/* Four billion rows; 4,096 from no bytes; a column past the end. */
	forge_rows(self, PROF_TABLE_SAMPLE, 1, 0xf0, 0xff, 0xff, 0xff, 0x0f, 0);
	forge_rows(self, PROF_TABLE_SAMPLE, 1, 0x80, 0x20, 0);
	forge_rows(self, PROF_TABLE_SAMPLE, 1, 1, 1, 0, 0, 0xff, 0xff, 0x7f, 1);
	/* One true sample, numbered four billion. */
	forge_rows(self, PROF_TABLE_SAMPLE, 0xf0, 0xff, 0xff, 0xff, 0x0f, 1, 1,
		   0, 0, 1, 7);
	ASSERT_NE(NULL, load(self));
	EXPECT_TRUE(warns(self->model, "damaged"));
	EXPECT_EQ(1, self->model->samples->len);
	EXPECT_LT(peak_kib() - before, 32 << 10);
}

TEST_F(file, a_stack_cannot_be_its_own_caller)
{
	const struct model_stack *leaf;

	flush(self);
	forge_rows(self, PROF_TABLE_STACK, 1, 1, 1, 0, PROF_CODING_PLAIN, 1, 1);
	forge_rows(self, PROF_TABLE_SAMPLE, 1, 1, 1, 2, PROF_CODING_PLAIN, 1,
		   1);
	ASSERT_NE(NULL, load(self));
	leaf = model_stack(self->model, model_sample(self->model, 0)->stack);
	EXPECT_STREQ("[cut]", model_function_name(self->model,
						  model_leaf(self->model,
							     leaf->parent)));
}

/* Checksums keep flipped bytes from the decoder, so these have sound ones. */
TEST_F(file, nonsense_within_a_sound_chunk_is_survived)
{
	uint8_t rows[900], changed[sizeof(rows)];
	size_t start = prof_writer_size(self->writer), size;
	size_t packed = start + sizeof(struct prof_chunk_header);

	write_chain(self);
	size = ZSTD_decompress(rows, sizeof(rows), self->bytes->data + packed,
			       self->ends[0] - packed);
	ASSERT_FALSE(ZSTD_isError(size));
	for (size_t i = 0; i < size * 8; i++) {
		memcpy(changed, rows, size);
		changed[i / 8] ^= 1 << i % 8;
		g_byte_array_set_size(self->bytes, start);
		forge(self, PROF_CHUNK_ROWS, changed, size, size);
		if (!load(self)) {
			ASSERT_NE(NULL, strstr(self->error->message, "2^63"));
			continue;
		}
		for (size_t j = 1; j < self->model->stacks->len; j++) {
			ASSERT_LT(model_stack(self->model, j)->parent, j);
			ASSERT_NE(NULL, model_function_name(
						self->model,
						model_leaf(self->model, j)));
		}
	}
}

TEST_F(file, a_newer_format_is_named)
{
	struct prof_file_header header = { PROF_MAGIC, PROF_VERSION + 1, 0 };

	write_chain(self);
	header.crc = prof_header_crc(&header);
	memcpy(self->bytes->data, &header, sizeof(header));
	ASSERT_EQ(NULL, load(self));
	EXPECT_NE(NULL, strstr(self->error->message, "newer format 2"));
}

TEST_HARNESS_MAIN
