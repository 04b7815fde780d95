// SPDX-License-Identifier: GPL-2.0
/* SPROF_IOC_INTERPRETER. This program is the interpreter, with structures of its own. */
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "support/object.h"

#define SAMPLES 20
#define DEPTH 32
#define ASCII_STATE (1 | 8 | 16)

struct text {
	uint64_t length, state;
	char data[16];
};

struct script {
	const uint64_t *type;
	const struct text *name, *file, *table;
	uint64_t first_line;
};

struct frame {
	const struct frame *previous;
	const struct script *code;
	uint64_t instruction, owner;
};

struct state {
	struct state *next;
	uint64_t id;
	const struct frame *top;
};

/* It is its own first interpreter. */
static struct runtime {
	struct runtime *first, *next;
	struct state *threads, *holder;
	uint32_t locked, futex;
} runtime = { .first = &runtime };

static const uint64_t code_type = sizeof(struct script);
static struct text name = { 5, ASCII_STATE, "inner" };
static const struct text file = { 4, ASCII_STATE, "a.py" },
			 table = { 3, 0, "abc" };
static struct script code = { &code_type, &name, &file, &table, 7 };
static struct state state;

extern char __ehdr_start[];

#define AT(type, field) offsetof(struct type, field)

static struct sprof_layout layout_of_this(void)
{
	return (struct sprof_layout){
		.segments = { { 0, UINT32_MAX,
				(char *)&runtime - __ehdr_start } },
		.interpreter = { AT(runtime, next), AT(runtime, threads) },
		.gil = { AT(runtime, holder), 16 },
		.thread = { AT(state, next), AT(state, id), AT(state, top) },
		.frame = { sizeof(struct frame), AT(frame, previous),
			   AT(frame, code), AT(frame, instruction),
			   .owner = AT(frame, owner), .shim = 1 },
		.code = { sizeof(struct script), .name = AT(script, name),
			  .file = AT(script, file),
			  .first_line = AT(script, first_line),
			  .table = AT(script, table) },
		.string = { AT(text, length), AT(text, state), 0,
			    AT(text, data), AT(text, data) },
		.bytes = { AT(text, length), AT(text, data) },
		.format = 77,
	};
}

FIXTURE(interp)
{
	struct session *s;
	uint32_t object;
};

static void load_tables(struct session *s, guint *loaded)
{
	for (; *loaded < s->objects->len; ++*loaded) {
		uint32_t object = ((struct sprof_object_record *)
					   s->objects->pdata[*loaded])
					  ->object;

		must(!object_set_table(s, object,
				       &object_digest(s, object)->rows));
	}
}

static void spin(struct session *s, unsigned int count)
{
	g_ptr_array_set_size(s->samples, 0);
	while (s->samples->len < count) {
		for (volatile int i = 0; i < 200000; i++)
			;
		session_read(s);
	}
}

FIXTURE_SETUP(interp)
{
	struct stat own;
	guint loaded = 0;

	self->s = RUN_WAITS(getpid(), .flags = SPROF_SETUP_INTERPRETERS,
			    .depth = DEPTH, .this_cpu = true);
	ASSERT_EQ(0, stat("/proc/self/exe", &own));
	do {
		load_tables(self->s, &loaded);
		spin(self->s, 3);
	} while (!object_of(self->s, &own) || loaded < self->s->objects->len);
	self->object = object_of(self->s, &own)->object;
	state.id = pthread_self();
	runtime.threads = &state;
	/* Constants are in memory only once they have been read. */
	ASSERT_EQ(sizeof(code) + 7,
		  *(volatile uint64_t *)&code_type +
			  *(volatile uint64_t *)&file.length +
			  *(volatile uint64_t *)&table.length);
}

FIXTURE_TEARDOWN(interp)
{
}

#define LOAD(self, ...)                                                     \
	CALL((self)->s, INTERPRETER, interpreter, .object = (self)->object, \
	     __VA_ARGS__)

/* Runs @frame, above a shim, and leaves the samples that were all taken meanwhile. */
static __attribute__((noinline)) void evaluate(struct session *s,
					       struct frame *frame)
{
	struct frame shim = { .owner = 1 };

	frame->previous = frame->previous ?: &shim;
	state.top = frame;
	session_read(s);
	spin(s, SAMPLES);
	state.top = NULL;
	frame->previous = NULL;
}

static const uint64_t *entries_of(const struct sprof_interpreted *part)
{
	return (const void *)(part + 1) + part->description_bytes;
}

TEST_F(interp, refuses_what_it_cannot_use)
{
	struct sprof_layout outside = layout_of_this();

	outside.code.file = sizeof(struct script) - 7;
	EXPECT_EQ(-EINVAL, LOAD(self, .layout = outside));
	EXPECT_EQ(-EINVAL, LOAD(self));
	EXPECT_EQ(-EBADFD, CALL(RUN(), INTERPRETER, interpreter));
	EXPECT_EQ(0, LOAD(self, .layout = layout_of_this()));
	EXPECT_EQ(-EEXIST, LOAD(self, .layout = layout_of_this()));
}

TEST_F(interp, a_run_is_placed_at_the_native_frame_that_holds_its_shim)
{
	const struct digest *digest = object_digest(self->s, self->object);
	const struct sprof_sample *sample;
	unsigned int placed = 0;

	ASSERT_EQ(0, LOAD(self, .layout = layout_of_this()));
	evaluate(self->s, &(struct frame){ .code = &code, .instruction = 40 });
	for_each_record(sample, self->s->samples) {
		const struct sprof_interpreted *part = interpreted_of(sample);
		uint64_t address;

		if (sample->end != SPROF_END_WHOLE)
			continue;
		ASSERT_TRUE(part && part->nr_entries == 2 &&
			    part->end == SPROF_END_WHOLE);
		EXPECT_EQ(self->object, part->object);
		EXPECT_EQ(42, SPROF_FRAME_POSITION(entries_of(part)[0]));
		ASSERT_TRUE(entries_of(part)[1] & SPROF_RUN_PLACED);
		ASSERT_TRUE(digest_address(
			digest,
			SPROF_FRAME_OFFSET(user_frames(
				sample)[(uint16_t)entries_of(part)[1]]),
			&address));
		EXPECT_TRUE(g_str_has_prefix(
			digest->names + digest_function(digest, address)->name,
			"evaluate"));
		placed++;
	}
	EXPECT_GE(placed, SAMPLES / 2);
}

/* Requires that each number was described before, and as having the name @text. */
static void expect_named(struct __test_metadata *_metadata, struct session *s,
			 const char *text)
{
	struct frame shim = { .owner = 1 },
		     frame = { .previous = &shim, .code = &code };
	const struct sprof_sample *sample;
	unsigned int descriptions = 0;
	uint64_t number = 0;

	session_read(s);
	g_ptr_array_set_size(s->samples, 0);
	g_ptr_array_set_size(s->waits, 0);
	strcpy(name.data, text);
	__atomic_store_n(&state.top, &frame, __ATOMIC_SEQ_CST);
	session_compute(s, SAMPLES);
	__atomic_store_n(&state.top, NULL, __ATOMIC_SEQ_CST);
	session_read(s);
	for_each_record(sample, s->waits)
		g_ptr_array_add(s->samples, (void *)sample);
	for_each_record(sample, s->samples) {
		const struct sprof_interpreted *part = interpreted_of(sample);
		const struct sprof_description *description =
			(void *)(part + 1);

		if (!part || !part->description_bytes)
			continue;
		descriptions++;
		EXPECT_NE(number, description->code);
		number = description->code;
		EXPECT_EQ(number, SPROF_FRAME_CODE(entries_of(part)[0]));
		EXPECT_TRUE(description->first_line == 7 &&
			    description->format == 77);
		EXPECT_TRUE(description->name_bytes == 5 &&
			    description->table_bytes == 3);
		EXPECT_STREQ(text, (char *)(description + 1));
		EXPECT_STREQ("a.py", (char *)(description + 1) + 8);
		EXPECT_STREQ("abc", (char *)(description + 1) + 16);
	}
	/* Its number may have run out meanwhile. */
	EXPECT_TRUE(descriptions == 1 || descriptions == 2);
}

TEST_F(interp, code_is_described_once_and_other_text_at_its_address_anew)
{
	ASSERT_EQ(0, LOAD(self, .layout = layout_of_this()));
	expect_named(_metadata, self->s, "first");
	expect_named(_metadata, self->s, "other");
}

static unsigned int count_ends(struct session *s, int end, unsigned int entries)
{
	const struct sprof_sample *sample;
	unsigned int count = 0;

	for_each_record(sample, s->samples)
		count += interpreted_of(sample) &&
			 interpreted_of(sample)->end == end &&
			 interpreted_of(sample)->nr_entries == entries;
	return count;
}

TEST_F(interp, cycles_of_frames_and_of_threads_end)
{
	struct frame cycle = { .previous = &cycle, .code = &code };

	ASSERT_EQ(0, LOAD(self, .layout = layout_of_this()));
	evaluate(self->s, &cycle);
	EXPECT_GE(count_ends(self->s, SPROF_END_DEPTH, DEPTH), SAMPLES / 2);
	state.next = &state;
	spin(self->s, SAMPLES);
	EXPECT_GE(count_ends(self->s, SPROF_END_INTERPRETED, 0), SAMPLES / 2);
}

TEST_F(interp, a_thread_keeps_its_frames_while_the_runtime_is_not_in_memory)
{
	ASSERT_EQ(0, LOAD(self, .layout = layout_of_this()));
	evaluate(self->s, &(struct frame){ .code = &code });
	runtime.first = (void *)8;
	evaluate(self->s, &(struct frame){ .code = &code });
	EXPECT_GE(count_ends(self->s, SPROF_END_WHOLE, 2), SAMPLES / 2);
}

TEST_F(interp, device_memory_is_not_read)
{
	int fd = insert_test_module("sprof_mmio") ?:
			 open("/dev/sprof_mmio", O_RDWR);
	void *device = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);

	ASSERT_NE(MAP_FAILED, device);
	ASSERT_EQ(0, LOAD(self, .layout = layout_of_this()));
	evaluate(self->s, &(struct frame){ .code = device });
	EXPECT_GE(count_ends(self->s, SPROF_END_INTERPRETED, 0), SAMPLES / 2);
	code.name = device;
	evaluate(self->s, &(struct frame){ .code = &code });
	EXPECT_GE(count_ends(self->s, SPROF_END_WHOLE, 2), SAMPLES / 2);
	EXPECT_EQ(0, ioctl(fd, 0, device));
	munmap(device, 1);
	close(fd);
	EXPECT_EQ(0, remove_module("sprof_mmio"));
}

static void *wait_on(void *futex)
{
	syscall(SYS_futex, futex, FUTEX_WAIT_PRIVATE, 0, NULL);
	return NULL;
}

static const struct sprof_wait *listed_on(struct session *s, const void *futex)
{
	const struct sprof_wait *wait, *last = NULL;

	for_each_record(wait, s->open_waits)
		if (wait->futex_address == address_of(futex))
			last = wait;
	return last;
}

TEST_F(interp, listing_again_tells_the_gil_and_its_holder_from_another_futex)
{
	static uint32_t other;
	pthread_t thread;

	runtime.holder = &state;
	runtime.locked = 1;
	ASSERT_EQ(0, pthread_create(&thread, NULL, wait_on, &runtime.futex));
	ASSERT_EQ(0, pthread_create(&thread, NULL, wait_on, &other));
	until(listed_on(self->s, &runtime.futex) && listed_on(self->s, &other))
		session_list_waits(self->s);
	EXPECT_FALSE(listed_on(self->s, &runtime.futex)->flags &
		     SPROF_WAIT_GIL);

	ASSERT_EQ(0, LOAD(self, .layout = layout_of_this()));
	g_ptr_array_set_size(self->s->open_waits, 0);
	ASSERT_EQ(0, CALL(self->s, LIST_WAITS, list_waits, SPROF_LIST_AGAIN,
			  now()));
	until(listed_on(self->s, &runtime.futex) && listed_on(self->s, &other))
		session_wait(self->s);
	EXPECT_TRUE(listed_on(self->s, &runtime.futex)->flags & SPROF_WAIT_GIL);
	EXPECT_EQ(gettid(), listed_on(self->s, &runtime.futex)->holder.tid);
	EXPECT_FALSE(listed_on(self->s, &other)->flags & SPROF_WAIT_GIL);
}

TEST_HARNESS_MAIN
