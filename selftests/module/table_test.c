// SPDX-License-Identifier: GPL-2.0
/* Tables are untrusted: malformed ones are refused, and wrong ones do no harm. */
#include "support/object.h"

#define DEPTH 64
#define STEP .kind = SPROF_RULE_STEP
#define FROM_SP(offset) .cfa_reg = SPROF_REG_SP, .cfa_offset = (offset)

static const struct sprof_rule root = { .kind = SPROF_RULE_ROOT };

FIXTURE(table)
{
	struct session *s;
	struct tower tower;
};

FIXTURE_SETUP(table)
{
	self->s = RUN(.flags = SPROF_SETUP_FOLLOW, .depth = DEPTH);
	self->tower = tower_start_copy(self->s);
}

FIXTURE_TEARDOWN(table)
{
}

/* After refusals the object has no table, and can still be given one. */
static bool is_untouched(struct session *s, uint32_t object)
{
	return !session_stats(s).table_bytes &&
	       !object_set_rule(s, object, root);
}

TEST_F(table, refuses_malformed_rules)
{
	static const struct sprof_rule rules[] = {
		{ .kind = 200 },
		{ STEP, .flags = 0x80 },
		{ STEP, .reserved = 1 },
		{ STEP, .cfa_reg = SPROF_NR_REGS },
		{ STEP, .cfa_addend = 8 },
		{ .kind = SPROF_RULE_NONE, .cfa_offset = 8 },
		{ .kind = SPROF_RULE_NONE, .flags = SPROF_RULE_F_SIGNAL },
		{ .kind = SPROF_RULE_ROOT, .cfa_reg = 1 },
		{ .kind = SPROF_RULE_ROOT, .cfa_addend = 8 },
		{ .kind = SPROF_RULE_ROOT, .ra.how = SPROF_LOC_AT_CFA },
		{ .kind = SPROF_RULE_UNSUPPORTED, .fp.how = SPROF_LOC_AT_CFA },
		{ .kind = SPROF_RULE_UNSUPPORTED, .aux.how = SPROF_LOC_AT_CFA },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		EXPECT_EQ(-EINVAL, object_set_rule(self->s, self->tower.object,
						   rules[i]))
		TH_LOG("rule %zu", i);
	}
	EXPECT_TRUE(is_untouched(self->s, self->tower.object));
}

TEST_F(table, refuses_malformed_locations)
{
	static const struct sprof_loc locs[] = {
		{ .how = 200 },
		{ SPROF_LOC_LOST, .reg = 1 },
		{ SPROF_LOC_LOST, .offset = 8 },
		{ SPROF_LOC_IN_REG, .reg = SPROF_NR_REGS },
		{ SPROF_LOC_IN_REG, .offset = 8 },
		{ SPROF_LOC_AT_CFA, .reg = 1 },
		{ SPROF_LOC_AT_REG, .reg = SPROF_NR_REGS },
	};

	for (size_t i = 0; i < ARRAY_SIZE(locs); i++) {
		const struct sprof_rule rules[] = { { STEP, .ra = locs[i] },
						    { STEP, .fp = locs[i] },
						    { STEP, .aux = locs[i] } };

		for (size_t j = 0; j < ARRAY_SIZE(rules); j++) {
			EXPECT_EQ(-EINVAL,
				  object_set_rule(self->s, self->tower.object,
						  rules[j]))
			TH_LOG("location %zu in place %zu", i, j);
		}
	}
	EXPECT_TRUE(is_untouched(self->s, self->tower.object));
}

TEST_F(table, refuses_malformed_rows)
{
	static const uint32_t rising[] = { 0, 8, 16 }, level[] = { 0, 8, 8 },
			      falling[] = { 8, 0, 16 };
	static const uint16_t first[3], beyond[] = { 0, 0, 1 },
					far[] = { UINT16_MAX, 0, 0 };
	const struct sprof_rule rules[] = { root, { .kind = 200 } };
	const struct {
		struct sprof_rows rows;
		int result;
	} cases[] = {
		{ { level, first, rules, 3, 1 }, -EINVAL },
		{ { falling, first, rules, 3, 1 }, -EINVAL },
		{ { rising, beyond, rules, 3, 1 }, -EINVAL },
		{ { rising, far, rules, 3, 1 }, -EINVAL },
		{ { rising, first, rules, 3, 0 }, -EINVAL },
		/* Though no row uses the bad rule. */
		{ { rising, first, rules, 3, 2 }, -EINVAL },
		{ { NULL, first, rules, 3, 1 }, -EFAULT },
		{ { rising, NULL, rules, 3, 1 }, -EFAULT },
		{ { rising, first, NULL, 3, 1 }, -EFAULT },
		{ { rising, first, (void *)-4096L, 3, 1 }, -EFAULT },
		{ { rising, first, rules, self->s->info.max_rows + 1, 1 },
		  -E2BIG },
		{ { rising, first, rules, 3, self->s->info.max_rules + 1 },
		  -E2BIG },
		{ { rising, first, rules, UINT32_MAX, UINT32_MAX }, -E2BIG },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i].result,
			  object_set_table(self->s, self->tower.object,
					   &cases[i].rows))
		TH_LOG("case %zu", i);
	}
	EXPECT_TRUE(is_untouched(self->s, self->tower.object));
}

TEST_F(table, is_given_only_once)
{
	uint64_t bytes;

	ASSERT_EQ(0, object_set_rule(self->s, self->tower.object, root));
	bytes = session_stats(self->s).table_bytes;
	EXPECT_GT(bytes, 0);
	EXPECT_EQ(-EEXIST, object_set_rule(self->s, self->tower.object, root));
	EXPECT_EQ(bytes, session_stats(self->s).table_bytes);
}

#define SHARE(s, to, from, ...) \
	CALL(s, TABLE, table, .object = (to), .share = (from), __VA_ARGS__)

TEST_F(table, refuses_a_bad_share)
{
	struct session *s = self->s;
	uint32_t from = self->tower.object, to = tower_start_copy(s).object;

	EXPECT_EQ(-ENOENT, SHARE(s, to, from));
	EXPECT_EQ(-ENOENT, SHARE(s, to, to));
	EXPECT_EQ(-ENOENT, SHARE(s, to, UNKNOWN));
	ASSERT_EQ(0, object_set_rule(s, from, root));
	EXPECT_EQ(-EINVAL, SHARE(s, to, from, .nr_rows = 1));
	EXPECT_EQ(-EINVAL, SHARE(s, to, from, .nr_rules = 1));
	EXPECT_EQ(-EINVAL, SHARE(s, to, from, .offsets = 8));
	EXPECT_EQ(-EINVAL, SHARE(s, to, from, .indices = 8));
	EXPECT_EQ(-EINVAL, SHARE(s, to, from, .rules = 8));
	EXPECT_EQ(0, SHARE(s, to, from));
	EXPECT_EQ(-EEXIST, SHARE(s, to, from));
}

TEST_F(table, a_shared_one_counts_once_and_outlives_its_first_owner)
{
	struct session *s = self->s;
	struct tower heir = tower_start_copy(s);
	const struct sprof_sample *sample;
	GPtrArray *samples;
	uint64_t bytes;

	ASSERT_EQ(0, object_set_rule(s, self->tower.object, root));
	bytes = session_stats(s).table_bytes;
	ASSERT_EQ(0, SHARE(s, heir.object, self->tower.object));
	EXPECT_EQ(bytes, session_stats(s).table_bytes);
	ASSERT_EQ(0, object_forget(s, self->tower.object));
	EXPECT_EQ(bytes, session_stats(s).table_bytes);
	samples = tower_samples(s, &heir, 100);
	for_each_record(sample, samples)
		ASSERT_EQ(SPROF_END_WHOLE, sample->end);
	ASSERT_EQ(0, object_forget(s, heir.object));
	EXPECT_EQ(0, session_stats(s).table_bytes);
}

TEST_F(table, memory_is_limited_and_forget_frees_it)
{
	struct session *s = self->s;
	uint32_t *offsets = g_new(uint32_t, s->info.max_rows), object;
	struct sprof_rows rows = { offsets, g_new0(uint16_t, s->info.max_rows),
				   &root, s->info.max_rows, 1 };
	uint64_t each = rows.nr_rows * 6ULL;

	suspend(self->tower.pid);
	for (uint32_t i = 0; i < rows.nr_rows; i++)
		offsets[i] = i;
	ASSERT_EQ(0, object_set_table(s, self->tower.object, &rows));
	for (;;) {
		struct tower tower = tower_start_copy(s);

		end_child(tower.pid);
		object = tower.object;
		if (session_stats(s).table_bytes + each >
		    s->info.max_table_bytes)
			break;
		ASSERT_EQ(0, object_set_table(s, object, &rows));
	}
	EXPECT_EQ(-ENOSPC, object_set_table(s, object, &rows));
	ASSERT_EQ(0, object_forget(s, self->tower.object));
	EXPECT_EQ(0, object_set_table(s, object, &rows));
}

/* Nearly all of the tower's time is in a leaf with its return address at sp. */
TEST(a_wrong_rule_ends_the_walk_with_the_reason)
{
	static const struct {
		struct sprof_rule rule;
		uint8_t end;
		uint16_t frames;
	} cases[] = {
		{ { .kind = SPROF_RULE_ROOT }, SPROF_END_WHOLE, 1 },
		{ { .kind = SPROF_RULE_NONE }, SPROF_END_NO_RULE, 1 },
		{ { .kind = SPROF_RULE_UNSUPPORTED }, SPROF_END_UNSUPPORTED, 1 },
		{ { STEP, FROM_SP(8) }, SPROF_END_UNSUPPORTED, 1 },
		{ { STEP, .cfa_reg = SPROF_NR_REGS - 1 },
		  SPROF_END_UNSUPPORTED,
		  1 },
		{ { STEP, FROM_SP(-8), .ra.how = SPROF_LOC_AT_CFA },
		  SPROF_END_BAD_FRAME,
		  1 },
		/* It returns into the stack. */
		{ { STEP, FROM_SP(8),
		    .ra = { SPROF_LOC_IN_REG, .reg = SPROF_REG_SP } },
		  SPROF_END_BAD_FRAME,
		  1 },
		{ { STEP, FROM_SP(INT32_MAX), .ra.how = SPROF_LOC_AT_CFA },
		  SPROF_END_UNREADABLE,
		  1 },
		{ { STEP, FROM_SP(INT32_MIN), .flags = SPROF_RULE_F_DEREF },
		  SPROF_END_UNREADABLE,
		  1 },
		/* It goes round in a circle. */
		{ { STEP, FROM_SP(0), .flags = SPROF_RULE_F_SIGNAL,
		    .ra.how = SPROF_LOC_AT_CFA },
		  SPROF_END_DEPTH,
		  DEPTH },
	};
	struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW, .depth = DEPTH);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct tower tower = tower_start_copy(s);
		const struct sprof_sample *sample;
		unsigned int right = 0;
		GPtrArray *samples;

		ASSERT_EQ(0, object_set_rule(s, tower.object, cases[i].rule));
		samples = tower_samples(s, &tower, 50);
		for_each_record(sample, samples)
			right += sample->end == cases[i].end &&
				 sample->nr_user == cases[i].frames;
		EXPECT_GE(right, 35)
		TH_LOG("case %zu", i);
		end_child(tower.pid);
	}
}

TEST_HARNESS_MAIN
