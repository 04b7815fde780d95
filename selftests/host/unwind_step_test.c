// SPDX-License-Identifier: GPL-2.0
/* The step function, on stacks laid out by hand. */
#include <sprof/unwind.h>

#define STACK 0x7000
#define WORDS 16
#define SP SPROF_REG_SP
#define FP SPROF_REG_FP
#define AUX SPROF_REG_AUX
#define DI 5

static const struct sprof_rule plain = {
	.kind = SPROF_RULE_STEP,
	.cfa_reg = SP,
	.cfa_offset = 24,
	.ra = { SPROF_LOC_AT_CFA, 0, -8 },
	.fp = { SPROF_LOC_AT_CFA, 0, -16 },
	.aux = { SPROF_LOC_IN_REG, AUX, 0 },
};

static bool read_stack(void *memory, __u64 address, __u64 *value)
{
	if (address - STACK > (WORDS - 1) * 8)
		return false;
	memcpy(value, memory + (address - STACK), 8);
	return true;
}

FIXTURE(step)
{
	struct sprof_regs regs;
	struct sprof_rule rule;
	__u64 stack[WORDS];
};

/* Word n of the stack holds 100 + n. */
FIXTURE_SETUP(step)
{
	self->regs = (struct sprof_regs){
		.pc = 1,
		.valid = 0xffff,
		.r = { [SP] = STACK, [FP] = STACK + 32, [AUX] = 33, [DI] = 55 },
	};
	self->rule = plain;
	for (int i = 0; i < WORDS; i++)
		self->stack[i] = 100 + i;
}

FIXTURE_TEARDOWN(step)
{
}

#define STEP(rule) sprof_step(&self->regs, rule, read_stack, self->stack)

TEST_F(step, restores_the_callers_registers_and_forgets_the_rest)
{
	ASSERT_EQ(SPROF_STEPPED, STEP(&plain));
	EXPECT_EQ(102, self->regs.pc);
	EXPECT_EQ(STACK + 24, self->regs.r[SP]);
	EXPECT_EQ(101, self->regs.r[FP]);
	EXPECT_EQ(33, self->regs.r[AUX]);
	EXPECT_EQ(1 << SP | 1 << FP | 1 << AUX,
		  self->regs.valid & ~SPROF_SCRATCH_REGS);
}

TEST_F(step, keeps_a_scratch_register_across_a_call_but_not_a_signal)
{
	struct sprof_rule caller = plain;
	struct sprof_regs leaf;

	caller.cfa_reg = DI;
	self->regs.r[DI] = STACK + 40;
	leaf = self->regs;
	ASSERT_EQ(SPROF_STEPPED, STEP(&plain));
	ASSERT_EQ(SPROF_STEPPED, STEP(&caller));
	EXPECT_EQ(107, self->regs.pc);

	self->regs = leaf;
	self->rule.flags = SPROF_RULE_F_SIGNAL;
	ASSERT_EQ(SPROF_STEPPED, STEP(&self->rule));
	EXPECT_EQ(SPROF_END_UNSUPPORTED, STEP(&caller));
}

/* The system stack's g is at word 0, its m at word 4, the goroutine at word 8. */
TEST_F(step, finds_the_goroutine_only_by_the_g_of_this_stack)
{
	const struct sprof_rule rule = {
		.kind = SPROF_RULE_STEP,
		.flags = SPROF_RULE_F_DEREF | SPROF_RULE_F_SWITCH |
			 SPROF_RULE_F_GOROUTINE,
		.cfa_reg = DI,
		.cfa_addend = 8,
		.ra = { SPROF_LOC_AT_CFA, 0, 16 },
		.aux = { SPROF_LOC_AT_CFA, 0, 8 },
	};

	self->regs.r[DI] = STACK;
	self->stack[0] = STACK + 32;
	self->stack[5] = 0;
	EXPECT_EQ(SPROF_END_UNSUPPORTED, STEP(&rule));
	self->stack[1] = STACK;
	EXPECT_EQ(SPROF_END_WHOLE, STEP(&rule));
	self->stack[5] = STACK + 64;
	ASSERT_EQ(SPROF_STEPPED, STEP(&rule));
	EXPECT_EQ(109, self->regs.r[SP]);
	EXPECT_EQ(110, self->regs.pc);
}

TEST_F(step, reads_the_cfa_of_a_realigned_frame)
{
	self->rule.flags = SPROF_RULE_F_DEREF;
	self->rule.cfa_addend = 8;
	self->stack[3] = STACK + 72;
	ASSERT_EQ(SPROF_STEPPED, STEP(&self->rule));
	EXPECT_EQ(STACK + 80, self->regs.r[SP]);
	EXPECT_EQ(109, self->regs.pc);
}

TEST_F(step, follows_a_frame_pointer_down_to_another_stack)
{
	self->regs.r[SP] = 2 * STACK;
	self->rule.cfa_reg = FP;
	ASSERT_EQ(SPROF_END_BAD_FRAME, STEP(&self->rule));
	self->rule.flags = SPROF_RULE_F_SWITCH;
	ASSERT_EQ(SPROF_STEPPED, STEP(&self->rule));
	EXPECT_EQ(106, self->regs.pc);
	EXPECT_EQ(SPROF_FRAME_GUESSED, sprof_caller_flags(&self->rule));
}

TEST_F(step, tells_the_child_of_a_clone_from_its_parent)
{
	self->rule.flags = SPROF_RULE_F_CLONED;
	ASSERT_EQ(SPROF_END_WHOLE, STEP(&self->rule));
	self->regs.r[0] = 1234;
	ASSERT_EQ(SPROF_STEPPED, STEP(&self->rule));
	EXPECT_EQ(102, self->regs.pc);
}

TEST_F(step, goes_down_the_stack_only_from_a_signal_frame)
{
	self->rule.flags = SPROF_RULE_F_DEREF;
	self->rule.ra = (struct sprof_loc){ SPROF_LOC_AT_REG, SP, 40 };
	EXPECT_EQ(SPROF_END_BAD_FRAME, STEP(&self->rule));
	self->rule.flags |= SPROF_RULE_F_SIGNAL;
	ASSERT_EQ(SPROF_STEPPED, STEP(&self->rule));
	EXPECT_EQ(103, self->regs.r[SP]);
	EXPECT_EQ(105, self->regs.pc);
	EXPECT_EQ(0, sprof_frame_lag(sprof_caller_flags(&self->rule)));
	EXPECT_EQ(1, sprof_frame_lag(sprof_caller_flags(&plain)));
}

TEST_F(step, stays_in_place_once_for_a_return_address_in_a_register)
{
	self->rule.cfa_offset = 0;
	EXPECT_EQ(SPROF_END_BAD_FRAME, STEP(&self->rule));
	self->rule.ra = (struct sprof_loc){ SPROF_LOC_IN_REG, DI, 0 };
	ASSERT_EQ(SPROF_STEPPED, STEP(&self->rule));
	EXPECT_EQ(55, self->regs.pc);
	EXPECT_EQ(SPROF_END_UNSUPPORTED, STEP(&self->rule));
}

TEST_F(step, never_uses_a_lost_register)
{
	self->rule.fp = (struct sprof_loc){ SPROF_LOC_LOST, 0, 0 };
	ASSERT_EQ(SPROF_STEPPED, STEP(&self->rule));
	self->regs.r[FP] = STACK + 32;
	self->rule.cfa_reg = FP;
	EXPECT_EQ(SPROF_END_UNSUPPORTED, STEP(&self->rule));
	EXPECT_EQ(SPROF_END_NO_RULE, STEP(NULL));
}

TEST_F(step, says_why_it_ends_and_changes_nothing)
{
	struct sprof_regs before = self->regs;

	EXPECT_EQ(SPROF_END_WHOLE,
		  STEP(&(struct sprof_rule){ .kind = SPROF_RULE_ROOT }));
	EXPECT_EQ(SPROF_END_UNSUPPORTED,
		  STEP(&(struct sprof_rule){ .kind = SPROF_RULE_UNSUPPORTED }));
	self->rule.cfa_offset = 4096;
	EXPECT_EQ(SPROF_END_UNREADABLE, STEP(&self->rule));
	EXPECT_EQ(0, memcmp(&before, &self->regs, sizeof(before)));
}

TEST_F(step, follows_the_frame_pointer_with_no_rule)
{
	self->stack[4] = 0;
	ASSERT_EQ(SPROF_STEPPED, STEP(NULL));
	EXPECT_EQ(105, self->regs.pc);
	EXPECT_EQ(STACK + 48, self->regs.r[SP]);
	EXPECT_FALSE(sprof_has_reg(&self->regs, AUX));
	EXPECT_EQ(SPROF_FRAME_GUESSED, sprof_caller_flags(NULL));
	/* A zero frame pointer does not prove a stack whole. */
	EXPECT_EQ(SPROF_END_NO_RULE, STEP(NULL));
}

TEST_F(step, refuses_a_frame_pointer_that_loops_or_is_misaligned)
{
	self->stack[4] = STACK + 32;
	ASSERT_EQ(SPROF_STEPPED, STEP(NULL));
	EXPECT_EQ(SPROF_END_NO_RULE, STEP(NULL));
	self->regs.r[FP] = STACK + 68;
	EXPECT_EQ(SPROF_END_NO_RULE, STEP(NULL));
}

TEST_F(step, takes_half_words_in_a_32_bit_program)
{
	self->regs.flags = SPROF_REGS_COMPAT;
	self->stack[4] = 0x8048000ULL << 32 | 12;
	ASSERT_EQ(SPROF_STEPPED, STEP(NULL));
	EXPECT_EQ(0x8048000, self->regs.pc);
	EXPECT_EQ(12, self->regs.r[FP]);
	EXPECT_EQ(STACK + 40, self->regs.r[SP]);
	EXPECT_EQ(SPROF_END_COMPAT, STEP(NULL));
}

TEST(a_row_reaches_up_to_the_next)
{
	struct sprof_rule rules[] = { plain, { .kind = SPROF_RULE_ROOT } };
	__u32 offsets[] = { 10, 20 };
	__u16 indices[] = { 0, 1 };
	struct sprof_rows rows = { offsets, indices, rules, 2, 2 };

	EXPECT_EQ(SPROF_RULE_NONE, sprof_rows_find(&rows, 9)->kind);
	EXPECT_EQ(&rules[0], sprof_rows_find(&rows, 10));
	EXPECT_EQ(&rules[0], sprof_rows_find(&rows, 19));
	EXPECT_EQ(&rules[1], sprof_rows_find(&rows, ~0U));
	EXPECT_TRUE(sprof_rows_valid(&rows));
	offsets[1] = 10;
	EXPECT_FALSE(sprof_rows_valid(&rows));
	offsets[1] = 20;
	indices[1] = 2;
	EXPECT_FALSE(sprof_rows_valid(&rows));
}

TEST(malformed_rules_are_invalid)
{
	static const struct sprof_rule bad[] = {
		{ .kind = SPROF_RULE_UNSUPPORTED + 1 },
		{ .kind = SPROF_RULE_ROOT, .cfa_offset = 8 },
		{ .kind = SPROF_RULE_STEP, .reserved = 1 },
		{ .kind = SPROF_RULE_STEP, .flags = 0x80 },
		{ .kind = SPROF_RULE_STEP, .cfa_reg = SPROF_NR_REGS },
		{ .kind = SPROF_RULE_STEP, .cfa_addend = 8 },
		{ .kind = SPROF_RULE_STEP,
		  .ra = { SPROF_LOC_AT_REG + 1, 0, 0 } },
		{ .kind = SPROF_RULE_STEP,
		  .fp = { SPROF_LOC_IN_REG, SPROF_NR_REGS, 0 } },
		{ .kind = SPROF_RULE_STEP,
		  .aux = { SPROF_LOC_AT_REG, SPROF_NR_REGS, 0 } },
	};

	for (size_t i = 0; i < sizeof(bad) / sizeof(bad[0]); i++)
		EXPECT_FALSE(sprof_rule_valid(&bad[i]));
}

TEST_HARNESS_MAIN
