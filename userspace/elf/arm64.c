// SPDX-License-Identifier: GPL-2.0
#include "elf/arm64.h"

#define NOP 0xd503201f
#define SVC 0xd4000001
#define BR_X16 0xd61f0200
#define BR_X17 0xd61f0220
#define NO_REG 31
#define PAGE_BITS 12

static bool is(uint32_t insn, uint32_t mask, uint32_t pattern)
{
	return (insn & mask) == pattern;
}

static uint8_t destination(uint32_t insn)
{
	return a64_field(insn, 0, 5);
}

static uint8_t base(uint32_t insn)
{
	return a64_field(insn, 5, 5);
}

/* Where number 31 is the zero register. */
static uint32_t general(uint8_t reg)
{
	return reg == NO_REG ? 0 : 1U << reg;
}

static struct effect clobbering(uint32_t registers)
{
	return (struct effect){ .clobbers = registers, .base = EFFECT_NO_REG };
}

static struct effect assigning(enum action action, uint8_t to, uint8_t from,
			       int64_t value)
{
	return (struct effect){ .action = action,
				.regs = { to },
				.base = from,
				.value = value,
				.clobbers = 1U << to };
}

static struct effect add_immediate(uint32_t insn)
{
	int64_t value = a64_field(insn, 10, 12) << 12 * a64_field(insn, 22, 1);

	return assigning(ACTION_COPY, destination(insn), base(insn),
			 a64_field(insn, 30, 1) ? -value : value);
}

/* A load or a store at a constant distance from its base register. */
struct transfer {
	bool loads;
	bool words; /* of 64-bit general registers */
	bool vectors;
	bool moves_base;
	bool moves_after;
	uint8_t second;
	int64_t offset;
};

static uint8_t transferred(uint8_t reg)
{
	return reg == NO_REG ? EFFECT_NO_REG : reg;
}

static struct effect transfer(uint32_t insn, struct transfer how)
{
	struct effect effect = { .base = base(insn) };

	if (how.words) {
		effect.action = how.loads ? ACTION_LOAD : ACTION_STORE;
		effect.regs[0] = transferred(destination(insn));
		effect.regs[1] = transferred(how.second);
		effect.value = how.moves_after ? 0 : how.offset;
	}
	if (how.loads && !how.vectors)
		effect.clobbers = general(destination(insn)) |
				  general(how.second);
	if (how.moves_base && effect.base == SPROF_ARM64_SP) {
		effect.moves_sp = true;
		effect.sp_change = how.offset;
	} else if (how.moves_base) {
		effect.clobbers |= 1U << effect.base;
	}
	return effect;
}

static struct effect transfer_pair(uint32_t insn)
{
	unsigned int size = a64_field(insn, 30, 2);
	unsigned int mode = a64_field(insn, 23, 2);
	bool vectors = a64_field(insn, 26, 1);
	struct transfer how = {
		.loads = a64_field(insn, 22, 1),
		.words = !vectors && size == 2,
		.vectors = vectors,
		.moves_base = mode & 1,
		.moves_after = mode == 1,
		.second = a64_field(insn, 10, 5),
		.offset = a64_signed_field(insn, 15, 7) *
			  (4 << (vectors ? size : size / 2)),
	};

	return transfer(insn, how);
}

static struct effect transfer_one(uint32_t insn)
{
	bool scaled = a64_field(insn, 24, 1), vectors = a64_field(insn, 26, 1);
	unsigned int mode = scaled ? 0 : a64_field(insn, 10, 2);
	struct transfer how = {
		.loads = a64_field(insn, 22, 2),
		.words = is(insn, 0xc4800000, 0xc0000000),
		.vectors = vectors,
		.moves_base = mode & 1,
		.moves_after = mode == 1,
		.second = NO_REG,
		/* A scaled offset matters only for words. */
		.offset = scaled ? (int)a64_field(insn, 10, 12) * 8 :
				   a64_signed_field(insn, 12, 9),
	};

	return transfer(insn, how);
}

/* add and sub, extended too, and the logical immediates: 31 is sp in these. */
static bool may_write_sp(uint32_t insn)
{
	return is(insn, 0x3f000000, 0x11000000) ||
	       is(insn, 0x3fe00000, 0x0b200000) ||
	       (is(insn, 0x1f800000, 0x12000000) &&
		a64_field(insn, 29, 2) != 3) ||
	       is(insn, 0xffa0f800, 0x04205000); /* addvl, addpl */
}

/* Of the floating-point and vector instructions: conversions, umov and smov. */
static bool vector_op_writes_general(uint32_t insn)
{
	return (is(insn, 0x5f20fc00, 0x1e200000) &&
		!is(insn, 0x00060000, 0x00020000) &&
		!is(insn, 0x00070000, 0x00070000)) ||
	       is(insn, 0xbfe0ec00, 0x0e002c00);
}

static int64_t adr_distance(uint32_t insn)
{
	return a64_signed_field(insn, 5, 19) * 4LL + a64_field(insn, 29, 2);
}

static struct effect data_effect(uint32_t insn, uint64_t address)
{
	uint8_t to = destination(insn), from = a64_field(insn, 16, 5);

	if (is(insn, 0xffe0ffe0, 0xaa0003e0) && to != NO_REG && from != NO_REG)
		return assigning(ACTION_COPY, to, from, 0); /* mov */
	if (is(insn, 0x7fe00000, 0x52800000) && to != NO_REG) /* movz */
		return assigning(ACTION_SET, to, EFFECT_NO_REG,
				 a64_field(insn, 5, 16));
	if (is(insn, 0x9f000000, 0x10000000) && to != NO_REG) /* adr */
		return assigning(ACTION_ADDRESS, to, EFFECT_NO_REG,
				 address + adr_distance(insn));
	if (is(insn, 0xbf800000, 0x91000000))
		return add_immediate(insn);
	if (is(insn, 0x3a000000, 0x28000000))
		return transfer_pair(insn);
	if (is(insn, 0x3b000000, 0x39000000) ||
	    is(insn, 0x3b200000, 0x38000000))
		return transfer_one(insn);
	if (is(insn, 0xbe800000, 0x0c800000)) /* ld1 and kin, post-indexed */
		return clobbering(1U << base(insn));
	if (may_write_sp(insn))
		return clobbering(1U << destination(insn));
	/* Of branches and system instructions, only mrs has a destination. */
	if (is(insn, 0x1c000000, 0x14000000) &&
	    !is(insn, 0xffe00000, 0xd5200000))
		return clobbering(0);
	if (is(insn, 0x0c000000, 0x0c000000) && !vector_op_writes_general(insn))
		return clobbering(0);
	return clobbering(general(destination(insn)));
}

bool arm64_continues(uint32_t insn)
{
	if (a64_leaves_by_register(insn))
		return a64_is_call(insn);
	/* udf, brk and hlt stop too. */
	return !a64_is_jump(insn) && insn >> 16 &&
	       !is(insn, 0xffe00000, 0xd4200000) &&
	       !is(insn, 0xffe00000, 0xd4400000);
}

static enum control control_of(uint32_t insn)
{
	if (a64_is_call(insn))
		return CONTROL_CALL;
	if (a64_is_jump(insn))
		return CONTROL_JUMP;
	if (a64_is_conditional(insn))
		return CONTROL_BRANCH;
	if (a64_leaves_by_register(insn))
		return a64_field(insn, 21, 4) == 2 ? CONTROL_RETURN :
						     CONTROL_INDIRECT;
	if (insn == NOP || insn == SVC)
		return insn == NOP ? CONTROL_PADDING : CONTROL_SYSCALL;
	return arm64_continues(insn) ? CONTROL_NEXT : CONTROL_STOP;
}

struct effect arm64_effect(uint32_t insn, uint64_t address)
{
	struct effect effect = data_effect(insn, address);

	effect.address = address;
	effect.length = A64_INSN_SIZE;
	effect.control = control_of(insn);
	switch (effect.control) {
	case CONTROL_CALL:
		effect.clobbers = 1U << SPROF_ARM64_LR;
		if (!a64_leaves_by_register(insn))
			effect.value = address + a64_signed_field(insn, 0, 26) *
							 A64_INSN_SIZE;
		break;
	case CONTROL_JUMP:
	case CONTROL_BRANCH:
		effect.value = address + a64_displacement(insn);
		break;
	case CONTROL_RETURN:
	case CONTROL_INDIRECT:
		effect.regs[0] = a64_is_return(insn) ? SPROF_ARM64_LR :
						       base(insn);
		/* Veneers and tail calls use these; others may be a switch's. */
		if (insn == BR_X16 || insn == BR_X17)
			effect.control = CONTROL_TAIL;
		break;
	case CONTROL_SYSCALL:
		effect.clobbers = 1;
		break;
	}
	return effect;
}

static uint64_t page_of_adrp(uint32_t insn, uint64_t address)
{
	return ((address >> PAGE_BITS) + adr_distance(insn)) << PAGE_BITS;
}

bool arm64_take_stub(struct cursor *c, uint64_t *address, uint64_t *slot)
{
	uint64_t page = 0;
	struct cursor ahead;
	uint32_t insn;

	*slot = 0;
	do {
		insn = cursor_uint(c, A64_INSN_SIZE);
		if (is(insn, 0x9f000000, 0x90000000) && !page)
			page = page_of_adrp(insn, *address);
		else if (is(insn, 0xffc00000, 0xf9400000)) /* ldr */
			*slot = page + a64_field(insn, 10, 12) * 8ULL;
		*address += A64_INSN_SIZE;
	} while (arm64_continues(insn));

	for (ahead = *c; cursor_uint(&ahead, A64_INSN_SIZE) == NOP; *c = ahead)
		*address += A64_INSN_SIZE;
	return !c->bad;
}
