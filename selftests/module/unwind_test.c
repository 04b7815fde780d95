// SPDX-License-Identifier: GPL-2.0
/* User stacks, against the chain of calls that workloads/tower.c is known for. */
#include "support/object.h"

#define TOWER_DEPTH 35
#define CHAIN                                               \
	"top f5 f4 f3 f2 f1 e5 e4 e3 e2 e1 d5 d4 d3 d2 d1 " \
	"c5 c4 c3 c2 c1 b5 b4 b3 b2 b1 a5 a4 a3 a2 a1 main "
#define SAMPLES 100

/* The functions of the frames that are in the tower's own file, leaf first. */
static char *chain_of(struct session *s, const struct tower *tower,
		      const uint64_t *frames, unsigned int count)
{
	const struct digest *digest = object_digest(s, tower->object);
	GString *chain = g_string_new("");

	for (const uint64_t *frame = frames; frame < frames + count; frame++) {
		const struct digest_function *function;
		uint64_t address;

		if (SPROF_FRAME_OBJECT(*frame) != tower->object)
			continue;
		must(digest_address(digest, SPROF_FRAME_OFFSET(*frame),
				    &address));
		function = digest_function(digest,
					   address - sprof_frame_lag(*frame));
		g_string_append_printf(
			chain, "%s ",
			function ? digest->names + function->name : "?");
	}
	return g_string_free(chain, false);
}

/* The next samples in the tower's top function, which is where it mostly is. */
static GPtrArray *top_samples(struct session *s, const struct tower *tower)
{
	GPtrArray *all = tower_samples(s, tower, SAMPLES),
		  *top = g_ptr_array_new();
	struct sprof_sample *sample;

	for_each_record(sample, all)
		if (!strcmp(chain_of(s, tower, user_frames(sample), 1), "top "))
			g_ptr_array_add(top, sample);
	must(top->len > SAMPLES / 2);
	return top;
}

static void load_table(struct session *s, uint32_t object)
{
	must(!object_set_table(s, object, &object_digest(s, object)->rows));
}

static uint32_t last_object(const struct sprof_sample *sample)
{
	return SPROF_FRAME_OBJECT(user_frames(sample)[sample->nr_user - 1]);
}

static void load_tables(struct session *s, const struct tower *tower)
{
	const struct sprof_sample *sample;

	load_table(s, tower->object);
	sample = top_samples(s, tower)->pdata[0];
	/* The walk now gets as far as libc. */
	must(sample->end == SPROF_END_NO_TABLE);
	load_table(s, last_object(sample));
}

TEST(tables_give_the_whole_stack)
{
	struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW, .copy_bytes = 4096,
				.depth = TOWER_DEPTH, .ring_bytes = 32 * MIB);
	struct tower tower = tower_start(s, workload("tower"));
	const struct sprof_sample *sample;
	GPtrArray *samples;

	load_tables(s, &tower);
	samples = top_samples(s, &tower);
	for_each_record(sample, samples) {
		const uint64_t *frames = user_frames(sample);

		ASSERT_EQ(SPROF_END_WHOLE, sample->end);
		ASSERT_EQ(TOWER_DEPTH, sample->nr_user);
		ASSERT_STREQ(CHAIN "_start ",
			     chain_of(s, &tower, frames, TOWER_DEPTH));
		ASSERT_FALSE(copy_of(sample));
		for (int i = 0; i < TOWER_DEPTH; i++)
			ASSERT_EQ(i ? 0 : SPROF_FRAME_EXACT,
				  frames[i] - SPROF_FRAME_VALUE(frames[i]));
	}
}

TEST(a_deeper_stack_is_cut_at_the_limit)
{
	struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW, .depth = 3);
	struct tower tower = tower_start(s, workload("tower"));
	const struct sprof_sample *sample;
	GPtrArray *samples;

	load_table(s, tower.object);
	samples = top_samples(s, &tower);
	for_each_record(sample, samples) {
		ASSERT_EQ(SPROF_END_DEPTH, sample->end);
		ASSERT_STREQ("top f5 f4 ",
			     chain_of(s, &tower, user_frames(sample),
				      sample->nr_user));
	}
}

/* At its first and last instructions, the frame pointer is its caller's. */
static bool has_frame_record(struct session *s, uint64_t leaf)
{
	const struct digest *digest =
		object_digest(s, SPROF_FRAME_OBJECT(leaf));
	const struct sprof_rule *rule =
		sprof_rows_find(&digest->rows, SPROF_FRAME_OFFSET(leaf));

	return rule->cfa_reg == SPROF_REG_FP;
}

TEST(an_empty_table_means_frame_pointers_and_no_copy)
{
	struct session *s =
		RUN(.flags = SPROF_SETUP_FOLLOW, .copy_bytes = 4096);
	struct tower tower = tower_start(s, workload("tower-fp"));
	const struct sprof_sample *sample;
	unsigned int checked = 0;
	GPtrArray *samples;

	if (SPROF_HAS_LINK_REGISTER)
		SKIP(return, "the tower's leaf has no frame record here");
	ASSERT_EQ(0, object_set_table(s, tower.object, &(struct sprof_rows){}));
	sample = top_samples(s, &tower)->pdata[0];
	ASSERT_EQ(0, object_set_table(s, last_object(sample),
				      &(struct sprof_rows){}));
	samples = top_samples(s, &tower);
	for_each_record(sample, samples) {
		const uint64_t *frames = user_frames(sample);

		if (!has_frame_record(s, frames[0]))
			continue;
		checked++;
		ASSERT_STREQ(CHAIN,
			     chain_of(s, &tower, frames, sample->nr_user));
		ASSERT_EQ(SPROF_END_NO_RULE, sample->end);
		ASSERT_FALSE(copy_of(sample));
		for (int i = 1; i < sample->nr_user; i++)
			ASSERT_TRUE(frames[i] & SPROF_FRAME_GUESSED);
	}
	EXPECT_GT(checked, samples->len / 2);
}

static const struct sprof_maps_record *find_maps(struct session *s, uint64_t id)
{
	const struct sprof_maps_record *maps;

	for_each_record(maps, s->maps)
		if (maps->id == id)
			return maps;
	return NULL;
}

static uint64_t frame_at(const struct sprof_maps_record *maps, uint64_t pc)
{
	const struct sprof_mapping *mapping = mappings_of(maps);

	for (uint32_t i = 0; i < maps->nr_mappings; i++, mapping++)
		if (pc >= mapping->start && pc < mapping->end)
			return (uint64_t)mapping->object << 32 |
			       (pc - mapping->start + mapping->offset);
	give_up(__FILE__, __LINE__, "a mapping for every frame");
}

static bool read_copy(void *memory, __u64 address, __u64 *value)
{
	const struct sprof_copy *copy = memory;

	if (address < copy->address ||
	    address + 8 > copy->address + copy->length)
		return false;
	memcpy(value, (void *)(copy + 1) + (address - copy->address), 8);
	return true;
}

TEST(a_copy_and_its_maps_let_the_reader_finish_the_walk)
{
	struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW, .copy_bytes = 8192,
				.ring_bytes = 32 * MIB);
	struct tower tower = tower_start(s, workload("tower"));
	const struct sprof_sample *sample;
	GPtrArray *samples;

	/* The first samples may use the maps of a half-loaded program. */
	top_samples(s, &tower);
	samples = top_samples(s, &tower);
	session_stop(s);
	for_each_record(sample, samples) {
		const struct sprof_copy *copy = copy_of(sample);
		uint64_t frames[TOWER_DEPTH];
		struct sprof_regs regs;
		int end = SPROF_STEPPED;

		ASSERT_EQ(SPROF_END_NO_TABLE, sample->end);
		ASSERT_TRUE(copy && find_maps(s, copy->maps));
		regs = copy->regs;
		for (int i = 0; i < TOWER_DEPTH; i++) {
			const struct digest *digest;

			ASSERT_EQ(SPROF_STEPPED, end);
			frames[i] =
				frame_at(find_maps(s, copy->maps), regs.pc) |
				(i ? 0 : SPROF_FRAME_EXACT);
			digest =
				object_digest(s, SPROF_FRAME_OBJECT(frames[i]));
			end = sprof_step(
				&regs,
				sprof_rows_find(&digest->rows,
						SPROF_FRAME_OFFSET(frames[i]) -
							!!i),
				read_copy, (void *)copy);
		}
		ASSERT_EQ(SPROF_END_WHOLE, end);
		ASSERT_EQ(user_frames(sample)[0], frames[0]);
		ASSERT_STREQ(CHAIN "_start ",
			     chain_of(s, &tower, frames, TOWER_DEPTH));
	}
}

TEST(maps_agree_with_proc)
{
	struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW, .copy_bytes = 512);
	struct tower tower = tower_start(s, workload("tower"));
	const struct sprof_maps_record *maps;
	const struct sprof_mapping *mapping;
	unsigned long start, end, offset;
	char mode[5];
	uint64_t id;
	FILE *proc;

	top_samples(s, &tower);
	id = copy_of(top_samples(s, &tower)->pdata[0])->maps;
	session_stop(s);
	maps = find_maps(s, id);
	ASSERT_TRUE(maps);
	mapping = mappings_of(maps);
	proc = fopen(g_strdup_printf("/proc/%d/maps", tower.pid), "r");
	while (fscanf(proc, "%lx-%lx %4s %lx%*[^\n]", &start, &end, mode,
		      &offset) == 4) {
		/* [vsyscall] is listed, though it is the kernel's. */
		if (mode[2] != 'x' || (long)start < 0)
			continue;
		EXPECT_EQ(start, mapping->start);
		EXPECT_EQ(end, mapping->end);
		EXPECT_EQ(offset, mapping->offset);
		mapping++;
	}
	EXPECT_EQ(maps->nr_mappings, mapping - mappings_of(maps));
}

TEST(copies_keep_to_copy_bytes)
{
	static const uint32_t limits[] = { 0, 512 };

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW,
					.copy_bytes = limits[i]);
		struct tower tower = tower_start(s, workload("tower"));
		GPtrArray *samples = tower_samples(s, &tower, 20);
		const struct sprof_sample *sample;

		for_each_record(sample, samples)
			ASSERT_LE(copy_of(sample) ? copy_of(sample)->length : 0,
				  limits[i]);
		EXPECT_EQ(!limits[i],
			  !copy_of(samples->pdata[samples->len - 1]));
		end_child(tower.pid);
	}
}

TEST(copies_leave_half_of_the_ring_to_samples)
{
	uint64_t ring = session_open()->info.min_ring_bytes, used = 0;
	struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW, .copy_bytes = 4096,
				.ring_bytes = ring, .this_cpu = true);
	const struct sprof_sample *sample;
	unsigned int copies = 0;

	tower_spawn(s, workload("tower"));
	until(session_tally(s, ALL_CPUS).lost)
		nap();
	session_stop(s);
	for_each_record(sample, s->samples) {
		used += sample->head.size;
		copies += !!copy_of(sample);
		ASSERT_TRUE(!copy_of(sample) || used <= ring / 2);
	}
	EXPECT_GT(copies, 0);
}

static bool has_address_frame(struct session *s, uint64_t frame)
{
	const struct sprof_sample *sample;

	for_each_record(sample, s->samples)
		if (sample->nr_user && user_frames(sample)[0] == frame)
			return true;
	return false;
}

TEST(code_with_no_file_keeps_its_address)
{
#ifdef __aarch64__
	static const uint8_t jump_to_itself[] = { 0x00, 0x00, 0x00, 0x14 };
#else
	static const uint8_t jump_to_itself[] = { 0xeb, 0xfe };
#endif
	void *code = mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void (*run)(void) = code;
	struct session *s = RUN();

	memcpy(code, jump_to_itself, sizeof(jump_to_itself));
	__builtin___clear_cache(code, code + sizeof(jump_to_itself));
	if (!fork_child())
		run();
	until(has_address_frame(s, address_of(code) | SPROF_FRAME_ADDRESS |
					   SPROF_FRAME_EXACT))
		session_wait(s);
}

TEST_HARNESS_MAIN
