// SPDX-License-Identifier: GPL-2.0
#include "elf/x86.h"

#define MAX_LENGTH 15

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8,
	REX = 0x40
};
enum {
	MAP_PLAIN,
	MAP_0F,
	MAP_0F38,
	MAP_0F3A,
	MAP_XOP8 = 8, /* AMD's */
	MAP_XOP9,
};
enum {
	BASE_PC = 16,
	BASE_OTHER
};

/*
 * The general register that each opcode writes; capitals write a byte of it.
 *
 *   .  unknown opcode         m  none, but it has a ModRM byte
 *   -  none                   r  ModRM's reg     e  ModRM's r/m     x  both
 *   o  the one in the opcode
 */
static const char forms[2][256 + 1] = {
	[MAP_PLAIN] = "EeRr--..EeRr--.." /* 00 */
		      "EeRr--..EeRr--.." /* 10 */
		      "EeRr--..EeRr--.." /* 20 */
		      "EeRr--..mmmm--.." /* 30 */
		      "................" /* 40 */
		      "----------------" /* 50 */
		      "...r....-r-r...." /* 60 */
		      "----------------" /* 70 */
		      "Ee.emmXxEeRrer.e" /* 80 */
		      "oooooooo--.-----" /* 90 */
		      "----------------" /* a0 */
		      "OOOOOOOOoooooooo" /* b0 */
		      "Ee--..Ee.-..-..." /* c0 */
		      "EeEe...-mmmmmmmm" /* d0 */
		      "----....--.-...." /* e0 */
		      "....--Ee--..--Ee", /* f0 */
	[MAP_0F] = ".m...-.....-.m-m" /* 00 */
		   "mmmmmmmmmmmmmmem" /* 10 */
		   "........mmmmrrmm" /* 20 */
		   ".-.-............" /* 30 */
		   "rrrrrrrrrrrrrrrr" /* 40 */
		   "rmmmmmmmmmmmmmmm" /* 50 */
		   "mmmmmmmmmmmmmmmm" /* 60 */
		   "mmmmmmm-rrmmmmem" /* 70 */
		   "----------------" /* 80 */
		   "EEEEEEEEEEEEEEEE" /* 90 */
		   "..-mee.....eeeer" /* a0 */
		   "Ee.e..rrrmeerrrr" /* b0 */
		   "Xxmmmrmeoooooooo" /* c0 */
		   "mmmmmmmrmmmmmmmm" /* d0 */
		   "mmmmmmmmmmmmmmmm" /* e0 */
		   "mmmmmmmmmmmmmmm.", /* f0 */
};

/* Bytes of immediate. z: 2 or 4, by operand size; v: 2, 4 or 8. */
static const char immediates[2][256 + 1] = {
	[MAP_PLAIN] = "00001z0000001z00" /* 00 */
		      "00001z0000001z00" /* 10 */
		      "00001z0000001z00" /* 20 */
		      "00001z0000001z00" /* 30 */
		      "0000000000000000" /* 40 */
		      "0000000000000000" /* 50 */
		      "00000000zz110000" /* 60 */
		      "1111111111111111" /* 70 */
		      "1z01000000000000" /* 80 */
		      "0000000000000000" /* 90 */
		      "888800001z000000" /* a0 */
		      "11111111vvvvvvvv" /* b0 */
		      "1120001z00000000" /* c0 */
		      "0000000000000000" /* d0 */
		      "1111000044010000" /* e0 */
		      "0000001z00000000", /* f0 */
	[MAP_0F] = "0000000000000001" /* 00 */
		   "0000000000000000" /* 10 */
		   "0000000000000000" /* 20 */
		   "0000000000000000" /* 30 */
		   "0000000000000000" /* 40 */
		   "0000000000000000" /* 50 */
		   "0000000000000000" /* 60 */
		   "1111000000000000" /* 70 */
		   "4444444444444444" /* 80 */
		   "0000000000000000" /* 90 */
		   "0000100000001000" /* a0 */
		   "0000000000100000" /* b0 */
		   "0010111000000000" /* c0 */
		   "0000000000000000" /* d0 */
		   "0000000000000000" /* e0 */
		   "0000000000000000", /* f0 */
};

struct fields {
	bool narrow; /* prefix 66 */
	bool short_address; /* prefix 67 */
	bool repeat; /* prefix f3 */
	bool vex;
	uint8_t rex;
	uint8_t map;
	uint8_t opcode;
	uint8_t vvvv;
	char form;
	char immediate;
	uint8_t reg;
	uint8_t rm; /* X86_MEMORY unless it is a register */
	uint8_t base; /* of a memory operand that has no index */
	int64_t displacement;
};

static int64_t take_signed(struct cursor *c, unsigned int size)
{
	unsigned int spare = 64 - 8 * size;

	return size ? (int64_t)(cursor_uint(c, size) << spare) >> spare : 0;
}

/* Returns the first byte after them. */
static uint8_t take_prefixes(struct cursor *c, struct fields *f)
{
	for (;;) {
		uint8_t byte = cursor_uint(c, 1);

		if ((byte & 0xf0) == REX) {
			f->rex = byte;
			continue;
		}
		if (byte == 0x66)
			f->narrow = true;
		else if (byte == 0x67)
			f->short_address = true;
		else if (byte == 0xf3)
			f->repeat = true;
		else if ((byte & 0xe7) != 0x26 && (byte & 0xfe) != 0x64 &&
			 (byte & 0xfd) != 0xf0)
			return byte;
		f->rex = 0;
	}
}

static void take_vex(struct cursor *c, uint8_t escape, struct fields *f)
{
	uint8_t first = cursor_uint(c, 1), last = first;

	if (escape == 0xc5) {
		f->rex = REX | (first & 0x80 ? 0 : REX_R);
		f->map = MAP_0F;
	} else {
		f->rex = REX | ((first >> 5) ^ 7);
		f->map = first & (escape == 0x62 ? 0x0f : 0x1f);
		last = cursor_uint(c, 1);
	}
	if (escape == 0x62)
		cursor_take(c, 1);
	if (escape == 0x8f ? f->map != MAP_XOP8 && f->map != MAP_XOP9 :
			     f->map == MAP_PLAIN || f->map > MAP_0F3A)
		cursor_spoil(c);
	f->vex = true;
	f->vvvv = (last >> 3 & 15) ^ 15;
	f->repeat = (last & 3) == 2;
}

static void take_opcode(struct cursor *c, struct fields *f)
{
	uint8_t byte = take_prefixes(c, f);

	if (byte == 0xc4 || byte == 0xc5 || byte == 0x62 ||
	    (byte == 0x8f && cursor_left(c) && *c->at & 0x38)) {
		take_vex(c, byte, f);
		byte = cursor_uint(c, 1);
	} else if (byte == 0x0f) {
		f->map = MAP_0F;
		byte = cursor_uint(c, 1);
		if (byte == 0x38 || byte == 0x3a) {
			f->map = byte == 0x38 ? MAP_0F38 : MAP_0F3A;
			byte = cursor_uint(c, 1);
		}
	}
	f->opcode = byte;
	if (f->map <= MAP_0F) {
		f->form = forms[f->map][byte];
		f->immediate = immediates[f->map][byte];
		return;
	}
	f->immediate = f->map == MAP_0F3A || f->map == MAP_XOP8 ? '1' : '0';
	if (f->map == MAP_0F3A && byte >= 0x14 && byte <= 0x17)
		f->form = 'e';
	else
		f->form = byte >= 0xf0 ? 'r' : 'm';
}

static void take_modrm(struct cursor *c, struct fields *f)
{
	uint8_t modrm = cursor_uint(c, 1), mod = modrm >> 6, low = modrm & 7;
	uint8_t high = f->rex & REX_B ? 8 : 0;
	bool has_sib = low == 4, indexed = false;

	f->reg = (modrm >> 3 & 7) | (f->rex & REX_R ? 8 : 0);
	f->rm = mod == 3 ? low | high : X86_MEMORY;
	if (mod == 3)
		return;
	if (has_sib) {
		uint8_t sib = cursor_uint(c, 1);

		indexed = (sib >> 3 & 7) != 4 || f->rex & REX_X;
		low = sib & 7;
	}
	if (!mod && low == 5) {
		f->base = has_sib ? BASE_OTHER : BASE_PC;
		f->displacement = take_signed(c, 4);
	} else {
		f->base = indexed || f->short_address ? BASE_OTHER : low | high;
		f->displacement = take_signed(c, mod == 2 ? 4 : mod);
	}
}

/* Some opcodes are several instructions, told apart by ModRM or a prefix. */
static void resolve_group(struct fields *f)
{
	uint8_t member = f->reg & 7;

	switch (f->map << 8 | f->opcode) {
	case 0x80 ... 0x83:
		if (member == 7) /* cmp */
			f->form = 'm';
		break;
	case 0xa0 ... 0xa3:
		if (f->short_address)
			f->immediate = '4';
		break;
	case 0xc6 ... 0xc7:
		if (member) /* transactions */
			f->form = member == 7 && f->rm == X86_AX ? 'e' : '.';
		break;
	case 0xf6 ... 0xf7:
		if (member > 1) /* all but test */
			f->immediate = '0';
		if (member != 2 && member != 3) /* all but not and neg */
			f->form = 'm';
		break;
	case 0xfe ... 0xff:
		if (member > 1)
			f->form = f->opcode == 0xff && !(member & 1) ? 'm' :
								       '.';
		break;
	case MAP_0F << 8 | 0x7e:
		if (f->repeat) /* movq between vector registers */
			f->form = 'm';
		break;
	case MAP_0F << 8 | 0xae:
		if (!f->repeat) /* fences */
			f->form = 'm';
		break;
	case (MAP_0F << 8 | 0x40)...(MAP_0F << 8 | 0x4f):
	case (MAP_0F << 8 | 0x90)...(MAP_0F << 8 | 0x9f):
		if (f->vex) /* AVX-512's mask registers */
			f->form = f->opcode == 0x93 ? 'r' : 'm';
		break;
	}
}

static unsigned int immediate_size(const struct fields *f)
{
	if (f->immediate != 'z' && f->immediate != 'v')
		return f->immediate - '0';
	if (f->rex & REX_W)
		return f->immediate == 'v' ? 8 : 4;
	return f->narrow ? 2 : 4;
}

static uint8_t opcode_reg(const struct fields *f)
{
	return (f->opcode & 7) | (f->rex & REX_B ? 8 : 0);
}

static uint16_t written_bit(const struct fields *f, uint8_t reg)
{
	/* Without a REX prefix, bytes 4 to 7 are ah, ch, dh and bh. */
	if (f->form < 'a' && !f->rex && reg < 8)
		reg &= 3;
	return reg == X86_MEMORY ? 0 : 1 << reg;
}

/* The registers that an instruction changes without naming them. */
static uint16_t written_implicitly(const struct fields *f)
{
	const uint16_t ax = 1 << X86_AX, cx = 1 << X86_CX, dx = 1 << X86_DX;

	switch (f->map << 8 | f->opcode) {
	case 0x00 ... 0x37: /* arithmetic with an immediate */
		return f->form == '-' ? ax : 0;
	case 0x90 ... 0x98: /* xchg, cdqe */
	case 0x9f ... 0xa1: /* lahf, mov */
	case 0xd7: /* xlat */
	case 0xdf: /* fnstsw */
	case (MAP_0F << 8 | 0xb0)...(MAP_0F << 8 | 0xb1): /* cmpxchg */
		return ax;
	case 0x99: /* cqo */
		return dx;
	case 0xa4 ... 0xa7: /* strings */
	case 0xaa ... 0xaf:
		return ax | cx | 1 << X86_SI | 1 << X86_DI;
	case 0xf6 ... 0xf7: /* mul, div */
		return f->reg & 4 ? ax | dx : 0;
	case 0xe0 ... 0xe2: /* loop */
	case (MAP_0F3A << 8 | 0x61)...(MAP_0F3A << 8 | 0x63): /* pcmp?stri */
		return cx;
	case MAP_0F << 8 | 0x05: /* syscall */
		return ax | cx | 1 << X86_R11;
	case MAP_0F << 8 | 0x01: /* xgetbv, rdtscp */
	case (MAP_0F << 8 | 0x31)...(MAP_0F << 8 | 0x33): /* rdtsc, rdpmc */
	case MAP_0F << 8 | 0xc7: /* cmpxchg16b */
		return ax | cx | dx;
	case MAP_0F << 8 | 0xa2: /* cpuid */
		return ax | cx | dx | 1 << X86_BX;
	case MAP_0F38 << 8 | 0xf3: /* blsr */
	case MAP_0F38 << 8 | 0xf6: /* mulx */
		return f->vex ? 1 << f->vvvv : 0;
	}
	return 0;
}

static uint16_t written(const struct fields *f)
{
	uint16_t writes = written_implicitly(f);
	char form = f->form | ('a' - 'A');

	if (form == 'r' || form == 'x')
		writes |= written_bit(f, f->reg);
	if (form == 'e' || form == 'x')
		writes |= written_bit(f, f->rm);
	if (form == 'o')
		writes |= written_bit(f, opcode_reg(f));
	return writes;
}

static void set_op(struct x86_insn *insn, enum x86_op op, int64_t value)
{
	insn->op = op;
	insn->value = value;
	insn->writes = 0;
}

/* Only moves of 64 bits, from or to a place that one register gives, count. */
static void set_move(const struct fields *f, struct x86_insn *insn,
		     enum x86_move move, uint8_t reg, uint8_t base,
		     int64_t offset)
{
	if (!(f->rex & REX_W) || reg >= X86_IMMEDIATE || base >= BASE_PC)
		return;
	insn->move = move;
	insn->reg = reg;
	insn->base = base;
	insn->offset = offset;
}

/* For the 64-bit "@to = @from + @offset". */
static void classify_move(const struct fields *f, struct x86_insn *insn,
			  uint8_t to, uint8_t from, int64_t offset)
{
	if (!(f->rex & REX_W))
		return;
	set_move(f, insn, X86_COPY, to, from, offset);
	if (to == X86_SP && from == X86_SP)
		set_op(insn, X86_ADD_SP, offset);
	else if (to == X86_SP && from == X86_BP)
		set_op(insn, X86_SP_FROM_BP, offset);
	else if (to == X86_BP && from == X86_SP)
		set_op(insn, X86_BP_FROM_SP, offset);
}

static void classify_stack(const struct fields *f, struct x86_insn *insn,
			   enum x86_op op, uint8_t reg)
{
	insn->op = op;
	insn->reg = reg;
	if (f->narrow || (op == X86_POP && reg == X86_SP))
		insn->writes = 1 << X86_SP;
}

static void classify_indirect(const struct fields *f, struct x86_insn *insn,
			      uint64_t next)
{
	insn->reg = f->rm;
	if (f->reg % 8 == 2)
		set_op(insn, X86_CALL,
		       f->base == BASE_PC ? next + f->displacement : 0);
	else if (f->reg % 8 == 6)
		classify_stack(f, insn, X86_PUSH, f->rm);
	else if (f->reg % 8 == 4 && f->base == BASE_PC)
		set_op(insn, X86_JUMP_SLOT, next + f->displacement);
	else if (f->reg % 8 == 4)
		insn->op = X86_JUMP_COMPUTED;
}

static void classify(const struct fields *f, struct x86_insn *insn)
{
	uint64_t next = insn->address + insn->length;

	switch (f->map << 8 | f->opcode) {
	case 0x50 ... 0x57:
		return classify_stack(f, insn, X86_PUSH, opcode_reg(f));
	case 0x58 ... 0x5f:
		return classify_stack(f, insn, X86_POP, opcode_reg(f));
	case 0x68:
	case 0x6a:
		return classify_stack(f, insn, X86_PUSH, X86_IMMEDIATE);
	case 0x9c: /* the flags */
		return classify_stack(f, insn, X86_PUSH, X86_MEMORY);
	case 0x9d:
		return classify_stack(f, insn, X86_POP, X86_MEMORY);
	case 0x81:
	case 0x83:
		if (f->reg % 8 == 0 || f->reg % 8 == 5) /* add, sub */
			classify_move(f, insn, f->rm, f->rm,
				      f->reg % 8 ? -insn->value : insn->value);
		return;
	case 0x39:
	case 0x3b:
		return set_move(f, insn, X86_COMPARE, f->rm, f->reg, 0);
	case 0x89:
		set_move(f, insn, X86_STORE, f->reg, f->base, f->displacement);
		return classify_move(f, insn, f->rm, f->reg, 0);
	case 0x8b:
		set_move(f, insn, X86_LOAD, f->reg, f->base, f->displacement);
		return classify_move(f, insn, f->reg, f->rm, 0);
	case 0x8d:
		if (f->base == BASE_PC) {
			insn->value = next + f->displacement;
			insn->move = X86_ADDRESS;
		}
		return classify_move(f, insn, f->reg, f->base, f->displacement);
	case 0x8f:
		return classify_stack(f, insn, X86_POP, f->rm);
	case 0x90:
		if (!f->repeat && !(f->rex & REX_B))
			set_op(insn, X86_PADDING, 0);
		return;
	case 0xb0:
	case 0xb8 ... 0xbf:
	case 0xc7:
		insn->reg = f->opcode == 0xc7 ? f->rm : opcode_reg(f);
		insn->move = insn->reg == X86_MEMORY ? X86_NO_MOVE : X86_SET;
		return;
	case MAP_0F << 8 | 0x1f:
		return set_op(insn, X86_PADDING, 0);
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case (MAP_0F << 8 | 0x80)...(MAP_0F << 8 | 0x8f):
		insn->op = X86_BRANCH;
		insn->reg = f->opcode & 0xf;
		insn->value += next;
		return;
	case 0xe9:
	case 0xeb:
		return set_op(insn, X86_JUMP, next + insn->value);
	case 0xe8:
		/* A call of the next instruction only pushes its address. */
		if (!insn->value)
			return classify_stack(f, insn, X86_PUSH, X86_MEMORY);
		return set_op(insn, X86_CALL, next + insn->value);
	case 0xc2:
	case 0xc3:
		return set_op(insn, X86_RETURN, 0);
	case 0xc9:
		return set_op(insn, X86_LEAVE, 0);
	case 0xcc:
	case 0xf4:
	case MAP_0F << 8 | 0x0b: /* ud2 */
	case MAP_0F << 8 | 0xb9: /* ud1 */
		return set_op(insn, X86_TRAP, 0);
	case MAP_0F << 8 | 0x05:
		insn->op = X86_SYSCALL;
		return;
	case 0xff:
		return classify_indirect(f, insn, next);
	}
}

bool x86_decode(struct cursor *c, uint64_t address, struct x86_insn *insn)
{
	size_t left = cursor_left(c);
	struct cursor in =
		cursor_over(c->at, left < MAX_LENGTH ? left : MAX_LENGTH);
	struct fields f = { .base = BASE_OTHER };

	take_opcode(&in, &f);
	if (f.form != '.' && f.form != '-' && f.form != 'o' && f.form != 'O')
		take_modrm(&in, &f);
	resolve_group(&f);
	*insn = (struct x86_insn){
		.address = address,
		.value = take_signed(&in, immediate_size(&f)),
		.writes = written(&f),
	};
	if (in.bad || f.form == '.')
		return false;
	insn->length = in.at - c->at;
	c->at = in.at;
	classify(&f, insn);
	return true;
}
