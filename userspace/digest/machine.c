// SPDX-License-Identifier: GPL-2.0
#include "digest/machine.h"

#include <elf.h>

#include "digest/rows.h"
#include "elf/arm64.h"
#include "elf/x86.h"

#define WORD 8
#define X86_NOT_EQUAL 5
#define ARM64_SYSCALL_REG 8

/* How far back the instruction that gave a register its value is sought. */
#define LOOK_BACK 16

/* Where the kernel's struct rt_sigframe has x0 to x30, sp and the PC. */
#define SIGFRAME_REG(n) (312 + (n)*WORD)
#define SIGFRAME_PC SIGFRAME_REG(32)

#define SYSCALL_CLONE3 435

struct syscalls {
	uint8_t reg;
	int clone;
	int sigreturn;
	int exit;
	int exit_group;
};

static const struct syscalls x86_syscalls = { X86_AX, 56, 15, 60, 231 };
static const struct syscalls arm64_syscalls = { ARM64_SYSCALL_REG, 220, 139, 93,
						94 };

/* The constant that the last of @effects have left in @reg, or -1. */
static int64_t constant_in(GArray *effects, uint8_t reg)
{
	for (size_t back = 1; back <= MIN(effects->len, LOOK_BACK); back++) {
		const struct effect *effect = &g_array_index(
			effects, struct effect, effects->len - back);

		if (effect->control >= CONTROL_CALL)
			break;
		if (effect->clobbers & 1U << reg)
			return effect->action == ACTION_SET ? effect->value :
							      -1;
	}
	return -1;
}

static enum control syscall_control(GArray *effects,
				    const struct syscalls *numbers)
{
	int64_t number = constant_in(effects, numbers->reg);

	if (number == numbers->clone || number == SYSCALL_CLONE3)
		return CONTROL_CLONE;
	if (number == numbers->exit || number == numbers->exit_group)
		return CONTROL_STOP;
	return number == numbers->sigreturn ? CONTROL_SIGRETURN :
					      CONTROL_SYSCALL;
}

/* Padding may be a run of traps, which is worth only one block. */
static void append(GArray *effects, const struct effect *effect)
{
	if (effect->control == CONTROL_STOP && effects->len) {
		struct effect *last = &g_array_index(effects, struct effect,
						     effects->len - 1);

		if (last->control == CONTROL_STOP &&
		    effect_end(last) == effect->address &&
		    last->length + effect->length <= UINT8_MAX) {
			last->length += effect->length;
			return;
		}
	}
	g_array_append_vals(effects, effect, 1);
}

static void push_or_pop(struct effect *effect, enum action action, uint8_t reg,
			uint8_t base)
{
	bool pops = action == ACTION_LOAD;

	effect->action = action;
	effect->regs[0] = reg < X86_IMMEDIATE ? reg : EFFECT_NO_REG;
	effect->base = base;
	effect->value = pops ? 0 : -WORD;
	effect->sp_change = pops ? WORD : -WORD;
	effect->moves_sp = !(effect->clobbers & 1 << X86_SP);
	if (pops && reg < X86_IMMEDIATE)
		effect->clobbers |= 1U << reg;
}

static struct effect x86_effect(const struct x86_insn *insn)
{
	static const uint8_t controls[] = {
		[X86_PADDING] = CONTROL_PADDING,
		[X86_SYSCALL] = CONTROL_SYSCALL,
		[X86_CALL] = CONTROL_CALL,
		[X86_BRANCH] = CONTROL_BRANCH,
		[X86_JUMP] = CONTROL_JUMP,
		[X86_JUMP_SLOT] = CONTROL_TAIL,
		[X86_JUMP_COMPUTED] = CONTROL_INDIRECT,
		[X86_RETURN] = CONTROL_RETURN,
		[X86_TRAP] = CONTROL_STOP,
	};
	static const uint8_t actions[] = {
		[X86_COPY] = ACTION_COPY,	[X86_LOAD] = ACTION_LOAD,
		[X86_STORE] = ACTION_STORE,	[X86_SET] = ACTION_SET,
		[X86_ADDRESS] = ACTION_ADDRESS,
	};
	struct effect effect = {
		.address = insn->address,
		.value = insn->value,
		.clobbers = insn->writes,
		.length = insn->length,
		.control = controls[insn->op],
		.action = actions[insn->move],
		.base = EFFECT_NO_REG,
		.regs = { EFFECT_NO_REG, EFFECT_NO_REG },
	};

	if (insn->move >= X86_COPY && insn->move <= X86_STORE) {
		effect.regs[0] = insn->reg;
		effect.base = insn->base;
		effect.value = insn->offset;
		if (insn->move != X86_STORE)
			effect.clobbers |= 1U << insn->reg;
	} else if (insn->op == X86_PUSH) {
		push_or_pop(&effect, ACTION_STORE, insn->reg, X86_SP);
	} else if (insn->op == X86_POP) {
		push_or_pop(&effect, ACTION_LOAD, insn->reg, X86_SP);
	} else if (insn->op == X86_LEAVE) {
		push_or_pop(&effect, ACTION_LOAD, X86_BP, X86_BP);
	} else if (insn->op == X86_JUMP_COMPUTED && insn->reg != X86_MEMORY) {
		effect.regs[0] = insn->reg;
	}
	return effect;
}

/* A loop that probes a large frame ends when sp has reached another register. */
static void append_probe_end(GArray *effects, const struct x86_insn *compare,
			     const struct x86_insn *branch)
{
	struct effect copy = {
		.address = branch->address + branch->length,
		.clobbers = 1 << X86_SP,
		.action = ACTION_COPY,
		.base = compare->base,
		.regs = { X86_SP },
	};

	if (compare->move == X86_COMPARE && compare->reg == X86_SP &&
	    branch->op == X86_BRANCH && branch->reg == X86_NOT_EQUAL)
		append(effects, &copy);
}

/*
 * Bytes that are no instruction are passed over one by one. Zeros after the end
 * of a function are too, lest the last of them swallow the next one's start.
 */
static void decode_x86(GArray *effects, struct cursor bytes, uint64_t address)
{
	struct x86_insn insn, last = { .op = X86_TRAP };

	while (cursor_left(&bytes)) {
		struct effect effect;

		if ((!x86_continues(&last) && cursor_left(&bytes) > 1 &&
		     !bytes.at[0]) ||
		    !x86_decode(&bytes, address, &insn)) {
			cursor_take(&bytes, 1);
			address++;
			last = (struct x86_insn){ .op = X86_TRAP };
			continue;
		}
		effect = x86_effect(&insn);
		if (effect.control == CONTROL_SYSCALL)
			effect.control =
				syscall_control(effects, &x86_syscalls);
		append(effects, &effect);
		append_probe_end(effects, &last, &insn);
		address += insn.length;
		last = insn;
	}
}

/* The size of a large frame is too much for one instruction: "sub sp, sp, xN". */
static void add_register_to_sp(GArray *effects, uint32_t insn,
			       struct effect *effect)
{
	int64_t size;

	if ((insn & 0xbfe0ffff) != 0x8b2063ff)
		return;
	size = constant_in(effects, a64_field(insn, 16, 5));
	if (size < 0)
		return;
	effect->action = ACTION_COPY;
	effect->regs[0] = effect->base = SPROF_ARM64_SP;
	effect->value = a64_field(insn, 30, 1) ? -size : size;
}

static void decode_arm64(GArray *effects, struct cursor bytes, uint64_t address)
{
	if (address % A64_INSN_SIZE)
		return;
	for (; cursor_left(&bytes) >= A64_INSN_SIZE; address += A64_INSN_SIZE) {
		uint32_t insn = cursor_uint(&bytes, A64_INSN_SIZE);
		struct effect effect = arm64_effect(insn, address);

		if (effect.control == CONTROL_SYSCALL)
			effect.control =
				syscall_control(effects, &arm64_syscalls);
		add_register_to_sp(effects, insn, &effect);
		append(effects, &effect);
	}
}

static const uint8_t x86_dwarf[] = { 0, 2, 1,  3,  7,  6,  4,  5,
				     8, 9, 10, 11, 12, 13, 14, 15 };

static const struct machine x86 = {
	.sp = X86_SP,
	.fp = X86_BP,
	.aux = X86_BX,
	.link = EFFECT_NO_REG,
	.pushed = WORD,
	.scratch = 0x0fc7,
	.dwarf = x86_dwarf,
	.signal_return = &x86_signal_return,
	.decode = decode_x86,
};

static const struct sprof_rule arm64_signal_return = {
	.kind = SPROF_RULE_STEP,
	.flags = SPROF_RULE_F_DEREF | SPROF_RULE_F_SIGNAL,
	.cfa_reg = SPROF_ARM64_SP,
	.cfa_offset = SIGFRAME_REG(SPROF_ARM64_SP),
	.ra = { SPROF_LOC_AT_REG, SPROF_ARM64_SP, SIGFRAME_PC },
	.fp = { SPROF_LOC_AT_REG, SPROF_ARM64_SP,
		SIGFRAME_REG(SPROF_ARM64_FP) },
	.aux = { SPROF_LOC_AT_REG, SPROF_ARM64_SP,
		 SIGFRAME_REG(SPROF_ARM64_LR) },
};

static const struct machine arm64 = {
	.sp = SPROF_ARM64_SP,
	.fp = SPROF_ARM64_FP,
	.aux = EFFECT_NO_REG,
	.link = SPROF_ARM64_LR,
	.scratch = SPROF_ARM64_SCRATCH,
	.signal_return = &arm64_signal_return,
	.decode = decode_arm64,
};

const struct machine *machine_of(unsigned int type)
{
	return type == EM_AARCH64 ? &arm64 : &x86;
}
